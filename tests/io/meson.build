io_test_files = static_library(
  'io-test-files',
  'files.c',
  include_directories: public_include,
  dependencies: test_support_dep,
)

io_suites = [
  'compressed',
  'filters',
  'instruments',
  'metadata',
  'numbers',
  'output',
  'psd',
  'real_files',
  'round_trip',
  'sensors',
  'text',
  'version_1',
  'wav',
]
foreach name : io_suites
  test(
    'io-' + name.replace('_', '-'),
    executable(
      name,
      name + '.c',
      link_with: io_test_files,
      dependencies: [test_support_dep, internal_dep],
    ),
    env: test_env + {'FFTFLOW_MODULE_DIR': meson.project_build_root() / 'lib'},
    depends: libav_modules,
    protocol: 'tap',
    suite: 'io',
    timeout: 300,
  )
endforeach
