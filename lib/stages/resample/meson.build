lib_sources += files(
  'cascade.c',
  'decimation.c',
  'joined.c',
  'phases.c',
  'resample.c',
  'taps.c',
  'tuner.c',
)
