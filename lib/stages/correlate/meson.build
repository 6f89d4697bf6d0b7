lib_sources += files('correlate.c')
