#pragma once

#include "correlate/dispatcher.h"

namespace correlate {

// As the plug-in has it, but from the build folder. "built-in avx2" and the like choose an instruction set.
inline std::unique_ptr<Dispatcher> built_engine(const std::string& device, Method method,
                                                const std::string& cache) {
  const isolated::Setup setup{CORRELATE_DRIVER_HOST, device::Cache(cache)};
  for (const device::Device& processor : builtin::devices())
    if (device == processor.name + " " + processor.driver)
      return std::make_unique<Dispatcher>(processor.name, method, nullptr, setup.cache, GpuState::unknown,
                                          processor);
  return std::make_unique<Dispatcher>(device, method, std::bind_front(isolated::list_devices, setup),
                                      setup.cache);
}

}  // namespace correlate
