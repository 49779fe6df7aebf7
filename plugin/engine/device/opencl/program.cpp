#include "device/opencl/program.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace correlate::opencl {
namespace {

cl::Program compiled(const cl::Context& context, const Device& device, std::string_view source,
                     const std::string& options) {
  cl::Program program(context, std::string(source));
  try {
    program.build(std::vector{device.handle}, options.c_str());
  } catch (const cl::BuildError& error) {
    constexpr std::size_t longest_log = 2000;
    std::string detail = as_engine_error(error).what();
    for (const auto& [target, log] : error.getBuildLog()) detail += "\n" + log.substr(0, longest_log);
    throw Error(Fault::device_failed, detail);
  }
  return program;
}

}  // namespace

int Kernel::group_size(int wanted) const {
  const std::size_t size = std::max(static_cast<std::size_t>(wanted), preferred_multiple);
  return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(size, 1, widest_group)));
}

Program::Program(const cl::Context& context, Device device, std::string_view source,
                 const std::string& options, ProgramCache cache, const Control& control)
    : device_(std::move(device)),
      cache_(std::move(cache)),
      key_(device_.name + '\n' + device_.driver + '\n' + options + '\n' + std::string(source)) {
  const auto binary = cache_.load(key_);
  if (device_.keeps_binaries) {
    // The cache holds only a token, which tells that the runtime's own cache will make this quick.
    if (!binary) control.tell(Phase::compiling, 0);
    program_ = compiled(context, device_, source, options);
    if (!binary) cache_.store(key_, {0});
    return;
  }
  if (binary) {
    try {
      program_ = cl::Program(context, {device_.handle}, {*binary});
      program_.build(std::vector{device_.handle}, options.c_str());
      came_from_cache_ = true;
      return;
    } catch (const cl::Error&) {
      forget_cached();
    }
  }
  control.tell(Phase::compiling, 0);
  program_ = compiled(context, device_, source, options);
  cache_.store(key_, program_.getInfo<CL_PROGRAM_BINARIES>().at(0));
}

const Kernel& Program::kernel(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  Kernel kernel{cl::Kernel(program_, name.c_str()), name};
  kernel.widest_group = std::max<std::size_t>(
      1, std::min(device_.widest_group,
                  kernel.handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_.handle)));
  kernel.preferred_multiple =
      kernel.handle.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(device_.handle);
  return kernels_.emplace(name, std::move(kernel)).first->second;
}

}  // namespace correlate::opencl
