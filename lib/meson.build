public_include = include_directories('include')
private_include = include_directories('.', 'include')

lib_sources = files(
  'backends/arena.c',
  'backends/memory_limit.c',
  'base/array.c',
  'base/error.c',
  'base/module_path.c',
  'base/ratio.c',
  'base/shape.c',
  'base/spelling.c',
  'base/stream.c',
  'base/text.c',
  'base/version.c',
  'base/workers.c',
)
lib_deps = [math_dep, threads_dep]

subdir('backends/cpu')
subdir('design')
subdir('engine')
subdir('graph')
subdir('io')
subdir('stages')
subdir('whole')

# Tests of the library's insides link this; everything else links the shared library.
lib_internal = static_library(
  'fftflow-internal',
  lib_sources,
  include_directories: private_include,
  dependencies: lib_deps,
  link_whole: cpu_kernels,
  gnu_symbol_visibility: 'hidden',
  override_options: ['cpp_std=c++17'],
  pic: true,
)
internal_dep = declare_dependency(
  link_with: lib_internal,
  include_directories: private_include,
  dependencies: lib_deps,
)

# Only <charconv> is used of the C++ library, and loading all of it takes most of a millisecond.
lib_link_args = meson.get_compiler('cpp').get_supported_link_arguments(
  '-static-libstdc++',
  '-static-libgcc',
  '-Wl,--exclude-libs,libstdc++.a:libgcc_eh.a',
)

libfftflow = shared_library(
  'fftflow',
  link_whole: lib_internal,
  include_directories: public_include,
  dependencies: lib_deps,
  # FFTW keeps the hooks that make its planner thread-safe, and the application may plan later.
  link_args: ['-Wl,-z,nodelete', lib_link_args],
  version: meson.project_version(),
  install: true,
)
fftflow_dep = declare_dependency(link_with: libfftflow, include_directories: public_include)
meson.override_dependency('fftflow', fftflow_dep)

install_subdir('include/fftflow', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  libfftflow,
  description: 'Streaming FFT convolution and STFT on the GPU or the CPU',
)

# Modules are declared here so that they are built beside the library, where it looks for them.
backend_modules = [
  shared_module(
    'fftflow-test',
    files('backends/test/backend.c', 'backends/test/controls.c', 'backends/test/schedule.c'),
    files('backends/module.c', 'base/workers.c'),
    cpu_compute_sources,
    c_args: '-DFFL_PLAIN_KERNELS',
    name_prefix: '',
    include_directories: private_include,
    dependencies: [math_dep, threads_dep, cpu_fft_deps],
    link_with: cpu_kernels,
    gnu_symbol_visibility: 'hidden',
  ),
]

subdir('backends/cuda')
if nvcc.found()
  # Where NVIDIA's pip packages put its libraries, from CUDA 13 on and before.
  pip_cuda_dirs = [
    '$ORIGIN/../nvidia/cu13/lib',
    '$ORIGIN/../nvidia/cublas/lib',
    '$ORIGIN/../nvidia/cufft/lib',
    '$ORIGIN/../nvidia/cuda_nvrtc/lib',
  ]
  backend_modules += shared_module(
    'fftflow-cuda',
    files('backends/memory_limit.c', 'backends/module.c'),
    cuda_sources,
    name_prefix: '',
    include_directories: private_include,
    dependencies: [math_dep, cuda_private_runtime_dep, cufft_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
    install_tag: module_tag,
    install_rpath: ':'.join((is_wheel ? pip_cuda_dirs : []) + cuda_lib_dirs),
  )
endif

# FFmpeg 5.1 brought the channel layouts that the module reads.
libav_deps = [
  dependency('libavformat', version: '>= 59.27', required: get_option('libav')),
  dependency('libavcodec', version: '>= 59.37', required: get_option('libav')),
  dependency('libavutil', version: '>= 57.28', required: get_option('libav')),
]
libav_modules = []
if libav_deps[0].found() and libav_deps[1].found() and libav_deps[2].found()
  libav_modules += shared_module(
    'fftflow-libav',
    files('io/formats/libav/module.c'),
    name_prefix: '',
    include_directories: private_include,
    dependencies: [libav_deps, threads_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
    install_tag: module_tag,
  )
endif
