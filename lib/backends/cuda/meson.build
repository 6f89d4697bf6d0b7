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
cuda_runtime_dep = declare_dependency(
  compile_args: cuda_lib_dirs.length() == 0 ? [] : ['-isystem', cuda_root / 'include'],
  dependencies: [
    cc.find_library('cudart', dirs: cuda_lib_dirs),
    cc.find_library('stdc++'),
  ],
)
cufft_dep = cc.find_library('cufft', dirs: cuda_lib_dirs)

# Code for each listed card that this nvcc knows, and PTX of the newest for those to come.
known_archs = run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
nvcc_args = ['-std=c++17', '-O3', '-lineinfo', '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall']
ptx_arch = ''
foreach arch : get_option('gpu_archs')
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

cuda_sources = [
  files('backend.c', 'errors.c', 'memory.c', 'ops.c', 'plan.c'),
  cuda_objects.process(
    'average.cu',
    'batches.cu',
    'bundle.cu',
    'convert.cu',
    'fused_blocks.cu',
    'fused_frames.cu',
    'multiply.cu',
    'periodogram.cu',
    'rings.cu',
    'spectra.cu',
    'whole.cu',
  ),
]
