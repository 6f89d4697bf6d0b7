# Each is a folder that defines ffl_NAME_type. The command and the plugin list them in this order.
stage_names = [
  'convolve',
  'filter',
  'binaural',
  'resample',
  'remix',
  'shift',
  'envelope',
  'channelize',
  'stft',
  'istft',
  'mel',
  'psd',
  'csd',
  'correlate',
  'mask',
  'denoise',
  'math',
]

lib_sources += files('averager.c', 'framing.c', 'joining.c', 'node.c', 'registry.c', 'stage.c', 'welch.c')
stage_list = []
foreach name : stage_names
  subdir(name)
  stage_list += 'X(@0@)'.format(name)
endforeach
configure_file(output: 'list.h', configuration: {'FFL_STAGES(X)': ' '.join(stage_list)})
