# The installed programs find the library from where they are, so the tree can be moved.
tools_rpath = '$ORIGIN'
foreach part : get_option('bindir').split('/')
  tools_rpath = tools_rpath / '..'
endforeach
tools_rpath = tools_rpath / get_option('libdir')

subdir('command')
fftflow_command = executable(
  'fftflow',
  'command/main.c',
  dependencies: command_dep,
  install: true,
  install_rpath: tools_rpath,
)
meson.override_find_program('fftflow', fftflow_command)

manual_files = []
if meson.can_run_host_binaries()
  subdir('manual')
endif

subdir('bench')
