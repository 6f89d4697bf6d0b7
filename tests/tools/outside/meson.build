project('app', 'c')

fftflow_dep = dependency(
  'fftflow',
  fallback: 'fftflow',
  default_options: ['gstreamer=disabled', 'tests=disabled'],
)
executable('app', 'app.c', dependencies: fftflow_dep)
