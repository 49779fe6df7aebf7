opencl = dependency('OpenCL', required: false)
if not opencl.found()
  opencl = compiler.find_library('OpenCL')
endif
compiler.check_header('CL/opencl.hpp', dependencies: opencl, required: true)

engine_includes = [include_directories('.'), kernel_records]
engine_needs = [opencl, dependency('threads')]
engine_library = static_library('correlate-engine',
  kernel_source,
  'core/best_match.cpp',
  'core/comparison.cpp',
  'core/exact_score.cpp',
  'core/fft_lengths.cpp',
  'core/geometry.cpp',
  'core/host_memory.cpp',
  'core/layer.cpp',
  'core/parallel.cpp',
  'core/prepared_layer.cpp',
  'core/survey.cpp',
  'core/tiling.cpp',
  'core/whitening.cpp',
  'correlate/correlator.cpp',
  'correlate/direct_pass.cpp',
  'correlate/engine.cpp',
  'correlate/error_model.cpp',
  'correlate/fft_pass.cpp',
  'correlate/gauge.cpp',
  'correlate/map_sink.cpp',
  'correlate/recipe.cpp',
  'correlate/resident_layer.cpp',
  'correlate/self_test.cpp',
  'correlate/session.cpp',
  'correlate/transforms.cpp',
  'opencl/buffers.cpp',
  'opencl/devices.cpp',
  'opencl/program.cpp',
  'opencl/program_cache.cpp',
  'opencl/slice_runner.cpp',
  include_directories: engine_includes,
  dependencies: engine_needs,
)
engine = declare_dependency(link_with: engine_library, include_directories: engine_includes,
                            dependencies: engine_needs)
