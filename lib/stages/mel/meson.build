lib_sources += files('mel.c')
