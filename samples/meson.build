subdir('c')
subdir('cuda_kernel')
subdir('gstreamer')
