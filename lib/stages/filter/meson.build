lib_sources += files('filter.c', 'params.c')
