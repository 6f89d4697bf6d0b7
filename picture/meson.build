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
