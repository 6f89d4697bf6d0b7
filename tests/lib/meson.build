chains_dep = declare_dependency(
  link_with: static_library('test-chains', 'chains.c', dependencies: [test_support_dep, fftflow_dep]),
  dependencies: [test_support_dep, fftflow_dep, threads_dep],
)

if get_option('cpu_fft') == 'kissfft'
  test(
    'kissfft',
    executable('test-kissfft', 'kissfft.c', dependencies: chains_dep),
    env: {'FFTFLOW_BACKEND': 'cpu'},
    protocol: 'tap',
  )
  subdir_done()
endif

foreach name : [
  'convolve',
  'drain',
  'formats',
  'graph',
  'joined',
  'live',
  'planar',
  'player',
  'resample',
  'resident',
  'stft',
  'streaming',
  'time_base',
]
  program = executable('test-' + name, name + '.c', dependencies: chains_dep)
  foreach backend : test_backends
    test(
      '@0@ on @1@'.format(name, backend),
      program,
      env: test_env + {'FFTFLOW_BACKEND': backend},
      protocol: 'tap',
      suite: backend == 'test' and name in ['convolve', 'stft'] ? [backend, 'twin'] : backend,
      depends: backend_modules,
      timeout: 600,
    )
  endforeach
  # The shared memory of Turing and of Ada.
  foreach kibibytes : name == 'joined' ? ['64', '99'] : []
    test(
      '@0@ in @1@ KiB'.format(name, kibibytes),
      program,
      env: {
        'FFTFLOW_BACKEND': 'cuda',
        'FFTFLOW_CUDA_SHARED_KIB': kibibytes,
        'FFTFLOW_TEST_SEEDS': '@0@00-@0@11'.format(kibibytes),
      },
      protocol: 'tap',
      suite: 'cuda',
      depends: backend_modules,
      timeout: 600,
    )
  endforeach
  if name in ['convolve', 'stft']
    test(
      name + ' on cuFFT alone',
      program,
      env: test_env + {'FFTFLOW_BACKEND': 'cuda', 'FFTFLOW_CUDA_FUSED': '0'},
      protocol: 'tap',
      suite: 'cuda',
      depends: backend_modules,
      timeout: 600,
    )
  endif
endforeach
