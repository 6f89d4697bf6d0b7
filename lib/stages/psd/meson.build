lib_sources += files('params.c', 'psd.c')
