lib_sources += files('cross.c', 'csd.c')
