subdir('gstreamer')
