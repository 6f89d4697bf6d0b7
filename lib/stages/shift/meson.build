lib_sources += files('shift.c', 'shifter.c')
