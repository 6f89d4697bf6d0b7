test(
  'memory-limit',
  executable(
    'test-memory-limit',
    'memory_limit.c',
    dependencies: [test_support_dep, internal_dep],
  ),
  protocol: 'tap',
  suite: 'cpu',
)
