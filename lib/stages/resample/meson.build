lib_sources += files('cascade.c', 'resample.c', 'taps.c', 'tuner.c')
