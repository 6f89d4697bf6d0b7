if get_option('cpu_fft') == 'fftw'
  cpu_fft_deps = [
    dependency('fftw3'),
    dependency('fftw3f'),
    cc.find_library('fftw3_threads'),
    cc.find_library('fftw3f_threads'),
    cc.find_library('dl', required: false),
  ]
  if cc.has_header_symbol('fftw3.h', 'fftw_planner_nthreads', dependencies: cpu_fft_deps)
    cpu_fft_deps += declare_dependency(compile_args: '-DFFL_HAS_PLANNER_NTHREADS')
  endif
else
  cpu_fft_deps = [dependency('kissfft-float')]
endif

instruction_sets = {'plain': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma']}
endif

cpu_kernels = []
foreach isa, isa_args : instruction_sets
  foreach bits : ['32', '64']
    cpu_kernels += static_library(
      'kernels-@0@-@1@'.format(isa, bits),
      files(
        'kernels/blocks.c',
        'kernels/convert.c',
        'kernels/frames.c',
        'kernels/multiply.c',
        'kernels/power.c',
        'kernels/resample.c',
        'kernels/rings.c',
        'kernels/spectra.c',
        'kernels/table.c',
        'kernels/whole.c',
      ),
      c_args: isa_args + [
        '-DFFL_ISA=' + isa,
        '-DFFL_BITS=' + bits,
        '-ffp-contract=fast',
        '-fno-math-errno',
        '-fno-trapping-math',
        '-fopenmp-simd',
      ],
      include_directories: private_include,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    )
  endforeach
endforeach

# What the test back end computes with, too.
cpu_compute_sources = files('dispatch.c', 'fft_' + get_option('cpu_fft') + '.c', 'memory.c', 'plan.c')

lib_sources += cpu_compute_sources + files('backend.c')
lib_deps += cpu_fft_deps
