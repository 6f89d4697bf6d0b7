command_deps = [fftflow_dep, dependency('jansson'), math_dep, threads_dep]

# The generator of the man page and the completions reads the same tables.
command_dep = declare_dependency(
  link_with: static_library(
    'command',
    files(
      'array_files.c',
      'arrays.c',
      'batch.c',
      'call.c',
      'common_flags.c',
      'failure.c',
      'files.c',
      'flag.c',
      'help.c',
      'job.c',
      'level.c',
      'outcome.c',
      'output.c',
      'pump.c',
      'recipe.c',
      'report.c',
      'task_list.c',
      'text.c',
      'verb.c',
      'verbs/convolve.c',
      'verbs/deconvolve.c',
      'verbs/denoise.c',
      'verbs/devices.c',
      'verbs/fft.c',
      'verbs/istft.c',
      'verbs/stft.c',
    ),
    dependencies: command_deps,
  ),
  include_directories: include_directories('.'),
  dependencies: command_deps,
)
