lib_sources += files('stft.c')
