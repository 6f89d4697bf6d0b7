lib_sources += files('istft.c')
