lib_sources += files(
  'convolver.c',
  'download.c',
  'filter.c',
  'joined.c',
  'levels.c',
  'origin.c',
  'params.c',
  'resample.c',
  'scan.c',
  'section.c',
  'section_load.c',
  'setup.c',
  'staging.c',
  'stream.c',
)
lib_deps += dependency('soxr')
