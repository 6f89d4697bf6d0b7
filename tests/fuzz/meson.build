# Every build compiles the targets, so that they keep up; tests/fuzz/run links and runs them.
has_fuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_harness = static_library('fuzz-harness', 'harness.c', dependencies: internal_dep)

foreach name : ['npy', 'number', 'routes', 'sigmf', 'sound', 'text', 'wav']
  build_target(
    'fuzz-' + name,
    name + '.c',
    target_type: has_fuzzer ? 'executable' : 'static_library',
    dependencies: internal_dep,
    link_with: fuzz_harness,
    link_args: has_fuzzer ? ['-fsanitize=fuzzer'] : [],
  )
endforeach
