gst_option = get_option('gstreamer')
gst_dep = dependency('gstreamer-1.0', version: '>= 1.20', required: gst_option)
gst_base_dep = dependency('gstreamer-base-1.0', required: gst_option)
gst_audio_dep = dependency('gstreamer-audio-1.0', required: gst_option)
gst_app_dep = dependency('gstreamer-app-1.0', required: gst_option)
have_gstreamer = gst_dep.found() and gst_audio_dep.found() and gst_app_dep.found()
if not have_gstreamer
  subdir_done()
endif

# Apps go by this field, and FFTW puts all that links it under the GPL.
gst_license = get_option('cpu_fft') == 'fftw' ? 'GPL' : 'LGPL'

gst_plugin = shared_module(
  'gstfftflow',
  files(
    'base/gstfftflowbasefilter.c',
    'base/gstfftflowcaps.c',
    'base/gstfftflowclass.c',
    'base/gstfftflowdevice.c',
    'base/gstfftflowframes.c',
    'base/gstfftflowinfo.c',
    'base/gstfftflowints.c',
    'base/gstfftflowmemory.c',
    'base/gstfftflowmessages.c',
    'base/gstfftflowmetadata.c',
    'base/gstfftflownegotiation.c',
    'base/gstfftflowoutputqueue.c',
    'base/gstfftflowparams.c',
    'base/gstfftflowpeers.c',
    'base/gstfftflowprocessor.c',
    'base/gstfftflowqueries.c',
    'base/gstfftflowreporter.c',
    'base/gstfftflowsettings.c',
    'base/gstfftflowsetup.c',
    'base/gstfftflowsnapshot.c',
    'base/gstfftflowspeakers.c',
    'base/gstfftflowsplitter.c',
    'base/gstfftflowstreamer.c',
    'base/gstfftflowtimestamper.c',
    'elements/gstfftflowchain.c',
    'elements/gstfftflowchild.c',
    'elements/gstfftflowconvolve.c',
    'elements/gstfftflowframesync.c',
    'elements/gstfftflowmask.c',
    'elements/gstfftflowmath.c',
    'elements/gstfftflowmeter.c',
    'elements/gstfftflowrenderer.c',
    'elements/gstfftflowscope.c',
    'elements/gstfftflowspectrum.c',
    'elements/gstfftflowstage.c',
    'files/gstfftflowinplace.c',
    'files/gstfftflowsink.c',
    'files/gstfftflowsrc.c',
    'plugin.c',
  ),
  c_args: '-DGST_FFTFLOW_LICENSE="@0@"'.format(gst_license),
  dependencies: [fftflow_dep, gst_dep, gst_base_dep, gst_audio_dep, canvas_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..',
)
gst_plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': gst_plugin_dir})

bench_pipeline = executable(
  'fftflow-bench-pipeline',
  files(
    '../tools/bench/gpu.c',
    '../tools/bench/pipeline/bus.c',
    '../tools/bench/pipeline/live.c',
    '../tools/bench/pipeline/main.c',
    '../tools/bench/pipeline/paced_source.c',
    '../tools/bench/pipeline/signal.c',
    '../tools/bench/pipeline/throughput.c',
    '../tools/bench/support.c',
  ),
  dependencies: [
    fftflow_dep,
    gst_dep,
    gst_app_dep,
    gst_base_dep,
    math_dep,
    cc.find_library('dl', required: false),
  ],
)
