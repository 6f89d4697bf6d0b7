lib_sources += files('gains.c', 'mask.c')
