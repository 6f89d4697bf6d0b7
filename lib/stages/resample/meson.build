lib_sources += files('cascade.c', 'joined.c', 'resample.c', 'taps.c', 'tuner.c')
