spectra_dep = declare_dependency(
  link_with: static_library('test-spectra', 'spectra.c', dependencies: chains_dep),
  dependencies: chains_dep,
)

complex_sources = ['complex_host.c']
complex_args = []
complex_deps = [spectra_dep]
if add_languages('cpp', required: false, native: false)
  complex_sources += 'complex_cpp.cpp'
  complex_args += '-DHAS_CPP'
endif
if nvcc.found()
  complex_sources += cuda_objects.process('complex_device.cu')
  complex_args += '-DHAS_CUDA'
  complex_deps += cuda_runtime_dep
endif

spectra_suites = {
  'spectra-faults': [
    executable(
      'test-spectra-faults',
      'faults.c',
      include_directories: private_include,
      dependencies: [spectra_dep, cc.find_library('dl', required: false)],
    ),
    ['test'],
  ],
  'complex': [
    executable(
      'test-complex',
      complex_sources,
      c_args: complex_args,
      cpp_args: '-Wpedantic',
      override_options: 'cpp_std=c++11',
      dependencies: complex_deps,
    ),
    ['cpu', 'cuda'],
  ],
}
foreach name : ['deconvolve', 'denoise', 'mask', 'math', 'mel', 'psd', 'transform']
  program = executable('test-' + name, name + '.c', dependencies: spectra_dep)
  spectra_suites += {name: [program, test_backends]}
endforeach

spectra_env = test_env + {'FFTFLOW_TEST_MODULE': backend_modules[0].full_path()}
spectra_depends = backend_modules
if nvcc.found()
  spectra_env += {'GATE_SAMPLE': gate_sample.full_path()}
  spectra_depends += gate_sample
endif

foreach name, entry : spectra_suites
  foreach backend : entry[1]
    test(
      '@0@ on @1@'.format(name, backend),
      entry[0],
      env: spectra_env + {'FFTFLOW_BACKEND': backend},
      protocol: 'tap',
      suite: backend,
      depends: spectra_depends,
      timeout: 600,
    )
  endforeach
endforeach
