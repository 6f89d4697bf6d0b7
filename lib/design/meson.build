lib_sources += files('bands.c', 'fourier.c', 'kaiser.c', 'taps.c')
