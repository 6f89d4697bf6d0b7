lib_sources += files(
  'buffer.c',
  'chain.c',
  'chain_new.c',
  'chain_pair.c',
  'chain_process.c',
  'chain_sizes.c',
  'chain_step.c',
  'chain_stream.c',
  'device.c',
  'modules.c',
)
lib_deps += cc.find_library('dl', required: false)
