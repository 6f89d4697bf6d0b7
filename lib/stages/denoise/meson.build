lib_sources += files('denoise.c', 'profile.c')
