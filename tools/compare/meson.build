# What compare.py runs. None of it is installed.
if host_machine.system() != 'linux' or meson.is_subproject()
  subdir_done()
endif

compare_helpers = [executable('measure', 'measure.c')]

zita_dep = cc.find_library('zita-convolver', required: false)
if zita_dep.found() and add_languages('cpp', required: false, native: false)
  compare_helpers += executable(
    'zita-live',
    'zita_live.cpp',
    dependencies: [zita_dep, threads_dep],
    override_options: ['cpp_std=c++17'],
  )
endif

# Python cannot load a library that has the sanitizers.
if is_variable('python_runner') and get_option('b_sanitize') == 'none'
  test(
    'compare',
    python_runner,
    args: files('../../tests/tools/test_compare.py'),
    depends: [fftflow_command, fftflow_bench, backend_modules, compare_helpers],
    env: {'FFTFLOW_COMMAND': fftflow_command.full_path(), 'OPENBLAS_NUM_THREADS': '1'},
    protocol: 'tap',
    suite: ['cpu', 'compare'],
    timeout: 300,
  )
endif
