test(
  'memory-limit',
  executable(
    'test-memory-limit',
    'memory_limit.c',
    dependencies: [test_support_dep, internal_dep],
  ),
  protocol: 'tap',
  suite: 'cpu',
)

test(
  'cpu-joins',
  executable('test-cpu-joins', 'cpu_joins.c', dependencies: [test_support_dep, internal_dep]),
  protocol: 'tap',
  suite: 'cpu',
  timeout: 600,
)

foreach name, source : {'resample-ops': 'resample_ops.c', 'shift-op': 'shift_op.c'}
  program = executable('test-' + name, source, dependencies: [test_support_dep, internal_dep])
  foreach backend : test_backends
    test(
      name + ' on ' + backend,
      program,
      env: {'FFTFLOW_BACKEND': backend, 'FFTFLOW_MODULE_DIR': meson.project_build_root() / 'lib'},
      protocol: 'tap',
      suite: backend,
      depends: backend_modules,
      timeout: 600,
    )
  endforeach
endforeach

# The application's own library comes first, so its functions are the ones that are found.
foreach threading : ['threads', 'omp']
  libraries = [
    cc.find_library('fftw3f_' + threading, required: false),
    cc.find_library('fftw3_' + threading, required: false),
  ]
  if libraries[0].found() and libraries[1].found()
    test(
      'fftw-app with ' + threading,
      executable(
        'test-fftw-app-' + threading,
        'fftw_app.c',
        dependencies: libraries + cpu_fft_deps + chains_dep,
      ),
      env: {'FFTFLOW_BACKEND': 'cpu'},
      protocol: 'tap',
      suite: 'cpu',
      timeout: 600,
    )
  endif
endforeach

if not nvcc.found()
  subdir_done()
endif

test(
  'cuda-hardware',
  executable(
    'test-cuda-hardware',
    'cuda_hardware.c',
    c_args: '-DDRIVER_TYPES="@0@"'.format(cuda_root / 'include' / 'driver_types.h'),
    dependencies: [test_support_dep, internal_dep, cuda_base_dep],
  ),
  protocol: 'tap',
  suite: 'cpu',
)
test(
  'cuda-joins',
  executable(
    'test-cuda-joins',
    'cuda_joins.c',
    joined_sources,
    files('../../lib/backends/cuda/errors.c', '../../lib/backends/cuda/memory.c'),
    dependencies: [test_support_dep, internal_dep, cuda_private_runtime_dep],
    build_rpath: ':'.join(cuda_lib_dirs),
  ),
  protocol: 'tap',
  suite: 'cpu',
  timeout: 120,
)
test(
  'cuda-app',
  executable('test-cuda-app', 'cuda_app.c', dependencies: [chains_dep, cuda_runtime_dep]),
  env: {'FFTFLOW_BACKEND': 'cuda'},
  protocol: 'tap',
  suite: 'cuda',
  depends: backend_modules,
  timeout: 600,
)
