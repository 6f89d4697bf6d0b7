python_runner = find_program('python')
no_tmpfile = shared_module('no-tmpfile', 'no_tmpfile.c')

command_suites = {
  'convolve': test_backends,
  'spectra': test_backends,
  'graphs': test_backends,
  'transforms': test_backends,
  'pipes': test_backends,
  'headphones': test_backends,
  'collections': ['cpu'],
  'design': ['cpu'],
  'inputs': ['cpu'],
  'outputs': ['cpu'],
  'setup': ['cpu'],
  'usage': ['cpu'],
}
if figure_modules.length() > 0
  command_suites += {'pictures': test_backends, 'plots': ['cpu'], 'examples': test_backends}
endif
# A program without the sanitizers cannot load a library that has them.
if get_option('b_sanitize') == 'none' and not meson.is_subproject()
  command_suites += {'install': ['cpu']}
endif

plugin_env = {}
plugins = []
# gst-launch cannot load a plugin that has the sanitizers.
if have_gstreamer and get_option('b_sanitize') == 'none'
  plugins += gst_plugin
  plugin_env = {
    'GST_PLUGIN_PATH_1_0': gst_plugin_dir,
    'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
  }
endif

foreach name, backends : command_suites
  foreach backend : backends
    test(
      'command-' + name,
      python_runner,
      args: files('test_@0@.py'.format(name)),
      depends: [fftflow_command, backend_modules, manual_files, no_tmpfile, plugins],
      env: test_env + plugin_env + {
        'FFTFLOW_BACKEND': backend,
        'FFTFLOW_COMMAND': fftflow_command.full_path(),
        'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.supp',
        'NO_TMPFILE_MODULE': no_tmpfile.full_path(),
        'OPENBLAS_NUM_THREADS': '1',
      },
      protocol: 'tap',
      suite: [backend, 'command'] + (backend == 'test' ? ['twin'] : []),
      timeout: 600,
    )
  endforeach
endforeach
