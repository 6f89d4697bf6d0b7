lib_sources += files('design.c', 'filter.c', 'params.c')
