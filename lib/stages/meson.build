lib_sources += files(
  'convolve/convolver.c',
  'convolve/filter.c',
  'convolve/levels.c',
  'convolve/params.c',
  'convolve/resample.c',
  'convolve/scan.c',
  'convolve/section.c',
  'convolve/section_load.c',
  'convolve/setup.c',
  'convolve/stream.c',
  'framing.c',
  'istft.c',
  'registry.c',
  'stft.c',
)
lib_deps += dependency('soxr')
