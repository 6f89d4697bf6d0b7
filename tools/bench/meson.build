fftflow_bench = executable(
  'fftflow-bench',
  files(
    'design.c',
    'gpu.c',
    'jobs.c',
    'latency.c',
    'main.c',
    'poses.c',
    'resample.c',
    'sensor.c',
    'support.c',
    'throughput.c',
  ),
  dependencies: [fftflow_dep, math_dep, threads_dep, cc.find_library('dl', required: false)],
  install: true,
  install_rpath: tools_rpath,
)
