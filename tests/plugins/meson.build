if not have_gstreamer
  subdir_done()
endif

rig_deps = [
  test_support_dep,
  fftflow_dep,
  gst_dep,
  gst_base_dep,
  gst_app_dep,
  gst_audio_dep,
  colours_dep,
  dependency('gstreamer-check-1.0'),
  dependency('gstreamer-controller-1.0'),
  cc.find_library('dl', required: false),
]
rig_sources = files('rig.c', 'signals.c', 'subjects.c', 'suite.c')
if get_option('b_sanitize') == 'thread'
  rig_sources += files('tsan.c')
endif
rig = static_library('test-rig', rig_sources, dependencies: rig_deps)

# The suites load the plugin themselves, since GStreamer's scanner cannot load a sanitized one.
rig_env = test_env + {
  'FFTFLOW_PLUGIN': gst_plugin.full_path(),
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
  'G_SLICE': 'always-malloc',
}

suites = [
  'convolve',
  'spectra',
  'spectral',
  'math',
  'spectrum',
  'scope',
  'events',
  'changes',
  'pipelines',
  'graphs',
  'stages',
  'playback',
  'negotiation',
  'files',
  'sequences',
]
foreach name : suites
  program = executable('test-' + name, name + '.c', link_with: rig, dependencies: rig_deps)
  foreach backend : test_backends
    test(
      'gst-' + name,
      program,
      env: rig_env + {'FFTFLOW_BACKEND': backend},
      depends: [gst_plugin, backend_modules],
      protocol: 'tap',
      suite: backend == 'cpu' ? [backend, 'twin'] : backend,
      timeout: 120,
    )
  endforeach
endforeach

test(
  'gst-faults',
  executable(
    'test-faults',
    'faults.c',
    include_directories: private_include,
    link_with: rig,
    dependencies: rig_deps,
  ),
  env: rig_env + {'FFTFLOW_BACKEND': 'test', 'FFTFLOW_TEST_MODULE': backend_modules[0].full_path()},
  depends: [gst_plugin, backend_modules],
  protocol: 'tap',
  suite: 'test',
  timeout: 120,
)

foreach backend : test_backends
  test(
    'gst-programs',
    find_program('env'),
    args: [
      meson.current_source_dir() / 'programs.py',
      meson.project_source_root() / 'samples' / 'gstreamer',
      sample_swap_filters.full_path(),
      bench_pipeline.full_path(),
    ],
    env: {
      'FFTFLOW_BACKEND': backend,
      'GST_PLUGIN_PATH_1_0': gst_plugin_dir,
      'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry-with-plugin.bin',
    },
    depends: [gst_plugin, backend_modules, sample_swap_filters, bench_pipeline],
    protocol: 'tap',
    suite: backend,
    timeout: 120,
  )
endforeach
