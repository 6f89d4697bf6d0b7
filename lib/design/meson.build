lib_sources += files(
  'bands.c',
  'correction.c',
  'curve.c',
  'fourier.c',
  'kaiser.c',
  'level.c',
  'octaves.c',
  'sampling.c',
  'taps.c',
)
