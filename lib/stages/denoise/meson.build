lib_sources += files('denoise.c', 'loss.c', 'profile.c')
