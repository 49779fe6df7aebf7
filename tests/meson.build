executable('correlate-bench', 'bench/engine_bench.cpp', dependencies: engine)

cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  subdir_done()
endif

support = static_library('test-support',
  'support/harness.cpp', 'support/picture.cpp', 'support/reference.cpp', 'support/trial.cpp',
  dependencies: [engine, cmocka],
)
foreach name : ['property']
  program = executable(name + '-test', 'engine' / name + '_test.cpp', link_with: support, dependencies: [engine, cmocka])
  test(name, program, timeout: 1200, is_parallel: false)
endforeach
