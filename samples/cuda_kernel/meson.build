if nvcc.found()
  gate_sample = executable(
    'gate',
    cuda_objects.process('gate.cu'),
    dependencies: [fftflow_dep, cuda_runtime_dep, math_dep],
    link_language: 'c',
  )
endif
