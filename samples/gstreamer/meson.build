if not have_gstreamer
  subdir_done()
endif

sample_swap_filters = executable(
  'swap-filters',
  'swap-filters.c',
  dependencies: [gst_dep, gst_app_dep, math_dep],
)
