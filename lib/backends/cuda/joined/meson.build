joined_sources = [
  files(
    'cache.c',
    'compiler.c',
    'convolution.c',
    'frames.c',
    'join.c',
    'joins.c',
    'kernel.c',
    'layout.c',
  ),
  # NVRTC compiles these at run time, so the module holds their text.
  custom_target(
    input: files(
      'kernels/analysis.cu',
      'kernels/arguments.h',
      'kernels/blocks.cu',
      'kernels/columns_back.cu',
      'kernels/combine.cu',
      'kernels/dft.cuh',
      'kernels/fft.cuh',
      'kernels/frames.cuh',
      'kernels/overlap_add.cu',
      'kernels/packing.cuh',
      'kernels/products.cu',
      'kernels/rows.cu',
      'kernels/signals.cuh',
      'kernels/spectrum.cuh',
      'kernels/synthesis.cu',
    ),
    output: 'kernel_sources.c',
    command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
  ),
]
