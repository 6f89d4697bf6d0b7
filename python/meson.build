# Outside a wheel, the extension is built only so that the compiler and the linter see it.
python_dep = is_wheel ? wheel_python.dependency() : dependency('python3', version: '>= 3.11', required: false)
if not python_dep.found()
  subdir_done()
endif

core = shared_module(
  '_core',
  files(
    'core/chain.c',
    'core/design.c',
    'core/files.c',
    'core/graph.c',
    'core/memory.c',
    'core/messages.c',
    'core/module.c',
    'core/stream.c',
    'core/tables.c',
  ),
  c_args: '-DPy_LIMITED_API=0x030b0000',
  name_prefix: '',
  name_suffix: 'abi3.so',
  include_directories: public_include,
  dependencies: [lib_deps, python_dep.as_system('system')],
  link_with: lib_internal,
  # Its copy of the library must not meet an installed one in the same process.
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  install: is_wheel,
  install_dir: module_dir,
  install_tag: module_tag,
)
if not is_wheel
  subdir_done()
endif

stages = custom_target(
  output: 'stages.py',
  command: [wheel_python, files('write_stages.py'), core, '@OUTPUT@'],
  depend_files: 'fftflow/_tables.py',
  install: true,
  install_dir: module_dir,
  install_tag: module_tag,
)
wheel_python.install_sources(
  'fftflow/__init__.py',
  'fftflow/_cache.py',
  'fftflow/_chain.py',
  'fftflow/_core.pyi',
  'fftflow/_design.py',
  'fftflow/_engine.py',
  'fftflow/_files.py',
  'fftflow/_frames.py',
  'fftflow/_graph.py',
  'fftflow/_messages.py',
  'fftflow/_places.py',
  'fftflow/_run.py',
  'fftflow/_tables.py',
  'fftflow/py.typed',
  subdir: 'fftflow',
  pure: false,
)
