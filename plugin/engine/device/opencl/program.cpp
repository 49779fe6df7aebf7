#include "device/opencl/program.h"

namespace correlate::opencl {
namespace {

std::string options_for(const Device& device, Precision precision) {
  return std::string("-cl-std=CL1.2 -w") + (device.lanes ? " -DLANES=8" : " -DLANES=1") +
         (device.doubles ? " -DDOUBLES=1" : " -DDOUBLES=0") +
         (precision == Precision::precise ? " -DPRECISE=1" : " -DPRECISE=0");
}

cl::Program compiled(const cl::Context& context, const cl::Device& handle, std::string_view source,
                     const std::string& options) {
  cl::Program program(context, std::string(source));
  try {
    program.build(std::vector{handle}, options.c_str());
  } catch (const cl::BuildError& error) {
    constexpr std::size_t longest_log = 2000;
    std::string detail = as_engine_error(error).what();
    for (const auto& [target, log] : error.getBuildLog()) detail += "\n" + log.substr(0, longest_log);
    throw Error(Fault::device_failed, detail);
  }
  return program;
}

}  // namespace

Program::Program(const cl::Context& context, const cl::Device& handle, const Device& device,
                 const KernelSource& source, Precision precision, Cache cache, const Control& control)
    : cache_(std::move(cache)) {
  const std::string options = options_for(device, precision) + " -DPART=" + std::to_string(source.part);
  key_ = device.name + '\n' + device.driver + '\n' + options + '\n' + std::string(source.text);
  const auto binary = cache_.load(key_);
  if (device.keeps_binaries) {
    // The cache holds only a token, which tells that the runtime's own cache will make this quick.
    if (!binary) control.tell(Phase::compiling, 0);
    program_ = compiled(context, handle, source.text, options);
    if (!binary) cache_.store(key_, {0});
    return;
  }
  if (binary) {
    try {
      program_ = cl::Program(context, {handle}, {*binary});
      program_.build(std::vector{handle}, options.c_str());
      came_from_cache_ = true;
      return;
    } catch (const cl::Error&) {
      forget_cached();
    }
  }
  control.tell(Phase::compiling, 0);
  program_ = compiled(context, handle, source.text, options);
  cache_.store(key_, program_.getInfo<CL_PROGRAM_BINARIES>().at(0));
}

}  // namespace correlate::opencl
