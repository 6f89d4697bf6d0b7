# The installed programs find the library from where they are, so the tree can be moved.
tools_to_libdir = '.'
foreach part : get_option('bindir').split('/')
  tools_to_libdir = tools_to_libdir / '..'
endforeach
tools_to_libdir = tools_to_libdir / get_option('libdir')
tools_rpath = '$ORIGIN' / tools_to_libdir

subdir('command')
fftflow_command = executable(
  'fftflow',
  'command/main.c',
  dependencies: command_dep,
  link_depends: figure_modules,
  install: true,
  install_rpath: tools_rpath,
)
meson.override_find_program('fftflow', fftflow_command)

manual_files = []
if meson.can_run_host_binaries()
  subdir('manual')
endif

subdir('bench')
