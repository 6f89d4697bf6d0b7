lib_sources += files('remix.c')
