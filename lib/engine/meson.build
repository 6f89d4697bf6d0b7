lib_sources += files(
  'buffer.c',
  'callback.c',
  'chain.c',
  'device.c',
  'explain.c',
  'modules.c',
  'results.c',
  'scheduler.c',
  'second_input.c',
  'send.c',
  'setup.c',
  'sizing.c',
  'slots.c',
  'span.c',
  'step.c',
  'view.c',
)
lib_deps += cc.find_library('dl', required: false)
