lib_sources += files('envelope.c')
