lib_sources += files(
  'coverage.c',
  'deconvolve.c',
  'design.c',
  'response.c',
  'sweep.c',
  'toeplitz.c',
  'transform.c',
  'transform_grid.c',
  'trim.c',
)
