jobs_sources = files('job_list.c', 'jobs.c')
dl_dep = cc.find_library('dl', required: false)
stale_module = shared_module(
  'stale-module',
  'stale_module.c',
  name_prefix: '',
  include_directories: private_include,
)
safety_env = test_env + {
  'TEST_MODULE': backend_modules[0].full_path(),
  'STALE_MODULE': stale_module.full_path(),
  'CALLBACK_SAMPLE': callback_sample.full_path(),
  'SEND_RECEIVE_SAMPLE': send_receive_sample.full_path(),
}

api_examples = custom_target(
  'api-examples',
  input: meson.project_source_root() / 'docs' / 'api.md',
  output: 'api_examples.inc',
  command: [find_program('sed'), '-n', '/^```c$/,/^```$/{/^```/!p}', '@INPUT@'],
  capture: true,
)

# Each has its further sources, and its back ends.
safety_suites = {
  'devices': [[], ['cpu', 'cuda']],
  'long_run': [[], ['cpu', 'cuda']],
  'manual': [api_examples, test_backends],
  'promises': [[], test_backends],
  'properties': [jobs_sources, ['cpu', 'cuda']],
  'samples': [[], test_backends],
  'sequences': [[], test_backends],
  'steady': [[jobs_sources, 'heap.c'], test_backends],
}

foreach name, entry : safety_suites
  program = executable(
    'test-' + name,
    name + '.c',
    entry[0],
    c_args: get_option('b_sanitize') in ['none', 'undefined'] ? [] : '-DSANITIZER_OWNS_THE_HEAP',
    export_dynamic: name == 'steady',
    include_directories: private_include,
    dependencies: [chains_dep, dl_dep],
  )
  foreach backend : entry[1]
    test(
      '@0@ on @1@'.format(name, backend),
      program,
      env: safety_env + {'FFTFLOW_BACKEND': backend} + (name == 'devices' ? {'CK_FORK': 'yes'} : {}),
      protocol: 'tap',
      suite: [backend, 'safety'],
      depends: [backend_modules, stale_module, callback_sample, send_receive_sample],
      timeout: 600,
    )
  endforeach
endforeach

# The library is linked in, so that the linker can send its allocations through allocator.c.
test(
  'faults',
  executable(
    'test-faults',
    files('../lib/chains.c', 'allocator.c', 'faults.c'),
    jobs_sources,
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free',
    dependencies: [test_support_dep, internal_dep, dl_dep],
  ),
  env: safety_env + {
    'FFTFLOW_BACKEND': 'test',
    'FFTFLOW_MODULE_DIR': meson.project_build_root() / 'lib',
  },
  protocol: 'tap',
  suite: ['test', 'safety'],
  depends: backend_modules,
  timeout: 600,
)

# A sanitized build has the same layers and interface, and Python cannot load it.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

test(
  'layers',
  find_program('env'),
  args: files('layers.py'),
  protocol: 'tap',
  suite: ['cpu', 'safety'],
)

test(
  'nulls',
  find_program('env'),
  args: [files('nulls.py'), libfftflow],
  env: {'FFTFLOW_BACKEND': 'cpu'},
  protocol: 'tap',
  suite: ['cpu', 'safety'],
  timeout: 120,
)

interface_plugin = have_gstreamer ? [gst_plugin] : []
describe = executable(
  'describe',
  'describe.c',
  c_args: have_gstreamer ? '-DPLUGIN="@0@"'.format(gst_plugin.full_path()) : [],
  dependencies: [fftflow_dep, have_gstreamer ? gst_dep : []],
)
test(
  'interface',
  find_program('env'),
  args: [files('interface.py'), libfftflow, describe, fftflow_command],
  protocol: 'tap',
  suite: ['cpu', 'safety'],
  depends: interface_plugin,
  timeout: 120,
)
run_target(
  'extend-interface',
  command: [files('interface.py'), libfftflow, describe, fftflow_command, '--extend'],
  depends: interface_plugin,
)
