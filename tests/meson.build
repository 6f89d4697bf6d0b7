check_dep = dependency('check', required: get_option('tests'))
if not check_dep.found()
  subdir_done()
endif

test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    files('support/main.c', 'support/reference.c'),
    include_directories: public_include,
    dependencies: [check_dep, math_dep],
  ),
  include_directories: include_directories('.'),
  dependencies: [check_dep, math_dep],
)

# A suite that computes is run once with each of these as FFTFLOW_BACKEND. The CPU and the test back
# end share their kernels, so one of a slow pair is also in the suite 'twin', which may be left out.
test_backends = ['cpu', 'test', 'cuda']
test_env = {'FFTFLOW_TEST_DATA': meson.project_source_root() / '..' / 'shared' / 'data'}

subdir('lib')
if get_option('cpu_fft') == 'kissfft'
  subdir_done()
endif
subdir('backends')
subdir('stages')
subdir('spectra')
subdir('safety')
subdir('io')
subdir('fuzz')
subdir('plugins')
subdir('tools')
