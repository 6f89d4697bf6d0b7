subdir('cuda_kernel')
subdir('gstreamer')
