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

# These are compiled for AVX-512 too.
wide_kernels = files(
  'kernels/blocks.c',
  'kernels/features.c',
  'kernels/fold.c',
  'kernels/halving.c',
  'kernels/interleave.c',
  'kernels/lane_fft.c',
  'kernels/long_fft.c',
  'kernels/matrix.c',
  'kernels/multiply.c',
  'kernels/overlap_save.c',
  'kernels/pairs.c',
  'kernels/phase_matrix.c',
  'kernels/polyphase.c',
  'kernels/rings.c',
  'kernels/shift.c',
  'kernels/short_fft.c',
  'kernels/short_time.c',
  'kernels/sorted_fft.c',
  'kernels/tiles.c',
)
all_kernels = wide_kernels + files(
  'kernels/convert.c',
  'kernels/farrow.c',
  'kernels/frames.c',
  'kernels/power.c',
  'kernels/spectra.c',
  'kernels/table.c',
  'kernels/whole.c',
)
instruction_sets = {'plain': [[], all_kernels]}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': [['-mavx2', '-mfma'], all_kernels],
    'avx512': [['-mavx512f', '-mfma'], wide_kernels + files('kernels/table_avx512.c')],
  }
endif

# GCC would keep a pointer for each leg of a butterfly, and spill them and the vectors.
kernel_args = cc.get_supported_arguments('-fno-ivopts')

cpu_kernels = []
foreach isa, args_and_sources : instruction_sets
  foreach bits : ['32', '64']
    cpu_kernels += static_library(
      'kernels-@0@-@1@'.format(isa, bits),
      args_and_sources[1],
      c_args: args_and_sources[0] + kernel_args + [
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
cpu_compute_sources = files(
  'dispatch.c',
  'fft_' + get_option('cpu_fft') + '.c',
  'memory.c',
  'plan.c',
  'selection.c',
  'transform_choice.c',
)

lib_sources += cpu_compute_sources + files('backend.c')
lib_deps += cpu_fft_deps
