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

spectrogram_dep = declare_dependency(
  link_with: static_library(
    'spectrogram',
    files('grid.c', 'view.c'),
    dependencies: [fftflow_dep, axis_dep, math_dep],
  ),
  dependencies: axis_dep,
)

# The command loads this when it is to draw, and says so where it is missing.
cairo_dep = dependency('cairo', required: get_option('pictures'))
png_dep = dependency('libpng', required: get_option('pictures'))
figure_modules = []
if cairo_dep.found() and png_dep.found()
  figure_modules += shared_module(
    'fftflow-figure',
    files('indexed_png.c', 'layout.c'),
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
