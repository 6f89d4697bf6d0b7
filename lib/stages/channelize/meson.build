lib_sources += files('channelize.c')
