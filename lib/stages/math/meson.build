lib_sources += files('math.c')
