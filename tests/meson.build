executable('correlate-bench', 'bench/engine_bench.cpp', dependencies: engine)
shared_module('correlate-arrays', 'bench/library.cpp', dependencies: engine, name_prefix: '')

if compiler.has_header('vkFFT.h')
  executable('fft-bench', 'bench/fft_bench.cpp', dependencies: engine)
endif

cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  subdir_done()
endif

support = static_library('test-support',
  'support/harness.cpp', 'support/picture.cpp', 'support/reference.cpp', 'support/scenes.cpp',
  'support/trial.cpp',
  dependencies: [engine, cmocka],
)
programs = {
  'align': [],
  'core': [],
  'find': [],
  'hard_cases': [],
  'kernel_paths': [],
  'property': [],
  'register': [],
  'slices': [],
  'faults': ['support/faults.cpp'],
}
foreach name, more_sources : programs
  program = executable(name + '-test', 'engine' / name + '_test.cpp', more_sources,
    link_with: support,
    dependencies: [engine, cmocka, compiler.find_library('dl', required: false)],
  )
  test(name, program, timeout: 3600, env: {'CORRELATE_TEST_CACHE': meson.current_build_dir() / 'cache'})
endforeach
