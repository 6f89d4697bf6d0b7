foreach name : [
  'binaural',
  'channelize',
  'correlate',
  'csd',
  'envelope',
  'filter',
  'remix',
  'resample',
  'routes',
  'shift',
]
  program = executable('test-stage-' + name, name + '.c', dependencies: chains_dep)
  foreach backend : test_backends
    test(
      '@0@ stage on @1@'.format(name, backend),
      program,
      env: test_env + {'FFTFLOW_BACKEND': backend},
      protocol: 'tap',
      suite: backend == 'test' and name == 'resample' ? [backend, 'twin'] : backend,
      depends: backend_modules,
      timeout: 600,
    )
  endforeach
endforeach
