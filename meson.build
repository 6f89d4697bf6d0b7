project(
  'fftflow',
  ['c', 'cpp'],
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DFFL_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

math_dep = cc.find_library('m')
threads_dep = dependency('threads')

# A wheel has the back ends' modules beside its extension, which holds the library.
is_wheel = get_option('wheel')
module_dir = get_option('libdir') / 'fftflow'
module_tag = 'runtime'
if is_wheel
  wheel_python = import('python').find_installation()
  module_dir = wheel_python.get_install_dir(pure: false, subdir: 'fftflow')
  module_tag = 'python-runtime'
endif

subdir('lib')
subdir('python')
if is_wheel
  subdir_done()
endif
subdir('lib/picture')
subdir('plugins')
subdir('tools')
subdir('samples')
subdir('tests')
subdir('tools/compare')
