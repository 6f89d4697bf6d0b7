lib_sources += files(
  'convolver.c',
  'filter.c',
  'levels.c',
  'params.c',
  'resample.c',
  'scan.c',
  'section.c',
  'section_load.c',
  'setup.c',
  'stream.c',
)
lib_deps += dependency('soxr')
