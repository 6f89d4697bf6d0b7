lib_sources += files(
  'deconvolve.c',
  'toeplitz.c',
  'transform.c',
  'transform_grid.c',
)
