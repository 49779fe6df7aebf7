engine_here = declare_dependency(dependencies: engine,
                                 compile_args: '-DCORRELATE_DRIVER_HOST="@0@"'.format(driver_host.full_path()))
# Sanitized and cross builds are made for the tests alone.
timed = get_option('b_sanitize') == 'none' and not meson.is_cross_build()
executable('correlate-bench', 'bench/engine_bench.cpp', dependencies: engine_here, build_by_default: timed)
shared_module('correlate-arrays', 'bench/library.cpp', dependencies: engine_here, name_prefix: '', build_by_default: timed)

if gimp != 'none' and timed
  executable('transfer-floor', 'bench/transfer_floor.cpp', dependencies: libgimp, cpp_args: plugin_flags)
  executable('coding-floor', 'bench/coding_floor.cpp', '../plugin/command/write_tiff.cpp',
             dependencies: command_needs, cpp_args: '-DVIPS_DISABLE_COMPAT')
endif

loader = dependency('OpenCL', required: false)
if loader.found() and compiler.has_header('vkFFT.h')
  executable('fft-bench', 'bench/fft_bench.cpp', dependencies: [engine, loader])
endif

cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  subdir_done()
endif

support = static_library('test-support',
  'support/harness.cpp', 'support/merging.cpp', 'support/picture.cpp', 'support/reference.cpp', 'support/resampling.cpp',
  'support/scenes.cpp', 'support/trial.cpp',
  dependencies: [engine, cmocka],
  # The reference sums would take most of a sanitized run.
  cpp_args: '-fno-sanitize=address,undefined',
  override_options: 'optimization=2',
)
linux = host_machine.system() == 'linux'
groups = ['align', 'core', 'dispatcher', 'edges', 'find', 'flexible', 'hard_cases', 'kernel_paths', 'merge', 'property',
          'register', 'resample', 'retouch', 'slices', 'stitch', 'tones'] + (linux ? ['cgroups', 'drivers', 'lobby'] : [])
sources = []
foreach name : groups
  sources += 'engine' / name + '_test.cpp'
endforeach
cache = {'CORRELATE_TEST_CACHE': meson.current_build_dir() / 'cache'}
where_bad_driver = []

if linux
  bad_driver = shared_module('bad-driver', 'support/bad_driver.cpp', dependencies: [opencl, platform], name_prefix: '')
  shared_module('cancel-shim', 'support/cancel_shim.cpp', dependencies: platform, name_prefix: '')
  where_bad_driver = '-DCORRELATE_BAD_DRIVER="@0@"'.format(bad_driver.full_path())
  # The engine looks OpenCL's functions up by name, and finds this program's first.
  faults = executable('fault-tests', 'engine/faults_test.cpp', 'support/faults.cpp',
    link_with: support,
    dependencies: [engine_here, cmocka],
    export_dynamic: true,
  )
  test('faults', faults, args: 'faults', timeout: 3600, env: cache + {'CORRELATE_TEST_DEVICE': 'cpu'})
endif

program = executable('engine-tests', sources, link_with: support, dependencies: [engine_here, cmocka], cpp_args: where_bad_driver)
foreach name : groups + 'skies'
  test(name, program, args: name, timeout: 3600, env: cache)
endforeach
