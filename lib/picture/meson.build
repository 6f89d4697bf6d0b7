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
      'plot/analysis.c',
      'plot/grid.c',
      'plot/peaks.c',
      'plot/plot.c',
      'plot/pool.c',
      'plot/profile.c',
      'plot/quantity.c',
      'plot/response.c',
      'plot/spans.c',
      'plot/subject.c',
      'plot/view.c',
      'plot/waterfall.c',
      'plot/waveform.c',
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
    files(
      'figure/figure.c',
      'figure/indexed_png.c',
      'figure/layout.c',
      'figure/lines.c',
      'figure/pen.c',
      'figure/ticks.c',
    ),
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
