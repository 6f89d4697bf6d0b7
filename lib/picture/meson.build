colours_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'colours',
    'colours.c',
    dependencies: math_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)

axis_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library(
    'axis',
    'axis.c',
    dependencies: math_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)

plot_dep = declare_dependency(
  link_with: static_library(
    'plot',
    files(
      'analysis.c',
      'grid.c',
      'peaks.c',
      'plot.c',
      'pool.c',
      'profile.c',
      'quantity.c',
      'spans.c',
      'subject.c',
      'view.c',
      'waterfall.c',
      'waveform.c',
    ),
    dependencies: [fftflow_dep, axis_dep, math_dep],
  ),
  dependencies: axis_dep,
)

# The command loads this when it is to draw, and says so where it is missing.
cairo_dep = dependency('cairo', version: '>= 1.16', required: get_option('pictures'))
png_dep = dependency('libpng', required: get_option('pictures'))
figure_modules = []
if cairo_dep.found() and png_dep.found()
  figure_modules += shared_module(
    'fftflow-figure',
    files('figure.c', 'indexed_png.c', 'layout.c', 'lines.c', 'pen.c', 'ticks.c'),
    name_prefix: '',
    dependencies: [axis_dep, cairo_dep, colours_dep, math_dep, png_dep, dependency('zlib')],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: get_option('libdir') / 'fftflow',
  )
endif

canvas_dep = declare_dependency(
  link_with: static_library(
    'canvas',
    'canvas.c',
    dependencies: [fftflow_dep, axis_dep, colours_dep, math_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  dependencies: axis_dep,
)
