nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif

# NVIDIA's packages keep the toolkit around nvcc; Debian's put it among the system's files.
fs = import('fs')
cuda_root = fs.parent(fs.parent(nvcc.full_path()))
cuda_lib_dirs = []
foreach dir : [cuda_root / 'lib64', cuda_root / 'lib', '/usr/local/cuda/lib64']
  if cuda_lib_dirs.length() == 0 and fs.exists(dir / 'libcufft.so')
    cuda_lib_dirs = [dir]
    cuda_root = fs.parent(dir)
  endif
endforeach
cuda_base_dep = declare_dependency(
  compile_args: cuda_lib_dirs.length() == 0 ? [] : ['-isystem', cuda_root / 'include'],
  dependencies: cc.find_library('stdc++'),
)
# For programs: the samples and the tests.
cuda_runtime_dep = declare_dependency(
  dependencies: [cuda_base_dep, cc.find_library('cudart', dirs: cuda_lib_dirs)],
)
# For the module. Each copy of the runtime keeps its own last error, so with a private one we
# neither take, clear nor overwrite the application's.
cuda_private_runtime_dep = declare_dependency(
  dependencies: [
    cuda_base_dep,
    cc.find_library('cudart_static', dirs: cuda_lib_dirs),
    cc.find_library('dl', required: false),
    cc.find_library('rt', required: false),
    threads_dep,
  ],
  link_args: '-Wl,--exclude-libs,libcudart_static.a',
)
cufft_dep = cc.find_library('cufft', dirs: cuda_lib_dirs)

# Code for 8.0 runs on 8.6 and 8.9, and likewise in later families, but a Jetson needs its own.
gpu_archs = get_option('gpu_archs')
if gpu_archs.length() == 0 and host_machine.cpu_family() == 'aarch64'
  gpu_archs = ['75', '80', '87', '90', '100', '110', '120']
elif gpu_archs.length() == 0
  gpu_archs = ['75', '80', '90', '100', '120']
endif

# Code for each listed card that this nvcc knows, and PTX of the newest for those to come.
known_archs = run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
nvcc_args = ['-std=c++17', '-O3', '-lineinfo', '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall']
ptx_arch = ''
foreach arch : gpu_archs
  if 'compute_' + arch in known_archs
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
    ptx_arch = arch
  endif
endforeach
assert(ptx_arch != '', 'nvcc knows none of gpu_archs')
nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(ptx_arch)
if get_option('werror')
  nvcc_args += '-Werror=all-warnings'
endif

# Meson's own CUDA support lags behind the toolkit, and objects are all that is needed.
cuda_objects = generator(
  nvcc,
  output: '@BASENAME@.cu.o',
  depfile: '@BASENAME@.cu.d',
  arguments: nvcc_args + [
    '-I' + meson.project_source_root() / 'lib',
    '-I' + meson.project_source_root() / 'lib/include',
    '-MD',
    '-MF',
    '@DEPFILE@',
    '-c',
    '@INPUT@',
    '-o',
    '@OUTPUT@',
  ],
)

subdir('joined')

cuda_sources = [
  files('backend.c', 'entry.c', 'errors.c', 'memory.c', 'ops.c', 'plan.c'),
  joined_sources,
  cuda_objects.process(
    'average.cu',
    'bands.cu',
    'batches.cu',
    'bundle.cu',
    'convert.cu',
    'denoise.cu',
    'fused_blocks.cu',
    'fused_frames.cu',
    'multiply.cu',
    'pairs.cu',
    'periodogram.cu',
    'resample.cu',
    'rings.cu',
    'spectra.cu',
    'whole.cu',
  ),
]
