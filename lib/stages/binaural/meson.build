lib_sources += files('binaural.c', 'hrtf.c', 'speakers.c')
