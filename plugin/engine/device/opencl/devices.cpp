#include "device/opencl/devices.h"

#include <algorithm>
#include <bit>

#include "device/choice.h"
#include "device/opencl/backend.h"

namespace correlate::opencl {
namespace {

using device::tidy;

Obstacle find_obstacle(const cl::Device& handle) {
  if (handle.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) return Obstacle::unavailable;
  if (handle.getInfo<CL_DEVICE_COMPILER_AVAILABLE>() == CL_FALSE) return Obstacle::no_compiler;
  const std::string language = handle.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1")) return Obstacle::too_old;
  if ((handle.getInfo<CL_DEVICE_ENDIAN_LITTLE>() != CL_FALSE) != (std::endian::native == std::endian::little))
    return Obstacle::byte_order;
  return Obstacle::none;
}

Device describe(const cl::Platform& platform, const cl::Device& handle) {
  Device device;
  device.open = [handle](const Device& self, const Cache& cache, const Control&) {
    return open(handle, self, cache);
  };
  device.name = tidy(platform.getInfo<CL_PLATFORM_NAME>()) + ": " + tidy(handle.getInfo<CL_DEVICE_NAME>());
  device.driver = tidy(platform.getInfo<CL_PLATFORM_VERSION>()) + "; " +
                  tidy(handle.getInfo<CL_DEVICE_VERSION>()) + "; " +
                  tidy(handle.getInfo<CL_DRIVER_VERSION>());
  device.obstacle = find_obstacle(handle);

  // The bindings offer this query only to callers of the newest version that deprecates it.
  cl_bool unified = CL_FALSE;
  handle.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  const cl_device_type type = handle.getInfo<CL_DEVICE_TYPE>();
  if ((type & CL_DEVICE_TYPE_GPU) != 0) {
    device.kind = unified != CL_FALSE ? Kind::integrated_gpu : Kind::discrete_gpu;
  } else if ((type & CL_DEVICE_TYPE_CPU) != 0) {
    device.kind = Kind::cpu;
  }
  device.zero_copy = unified != CL_FALSE || device.kind == Kind::cpu;
  const std::string extensions = " " + tidy(handle.getInfo<CL_DEVICE_EXTENSIONS>()) + " ";
  device.doubles = extensions.find(" cl_khr_fp64 ") != std::string::npos;
  const bool nvidia = extensions.find(" cl_nv_device_attribute_query ") != std::string::npos;
  // The standard lets a driver copy the memory instead, so this holds only where it has been measured.
  device.pins_pages = !device.zero_copy && nvidia;
  // The CPU runtimes without doubles are GPU emulators, which vectorise across work-items.
  device.lanes = device.kind == Kind::cpu && device.doubles;
  // Both have a cache of their own. PoCL compiles each kernel for the launch it gets, and NVIDIA's driver
  // compiles everything again when it is asked for a binary.
  device.keeps_binaries = nvidia || device.name.starts_with("Portable Computing Language:");
  device.compute_units = std::max(1, static_cast<int>(handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()));
  device.megahertz = static_cast<int>(handle.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>());
  const auto addressable = [](cl_ulong bytes) {
    return static_cast<std::size_t>(std::min<cl_ulong>(bytes, SIZE_MAX));
  };
  device.memory = addressable(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  device.largest_buffer = addressable(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  device.local_memory = addressable(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  device.widest_group = std::min(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                 handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0));
  return device;
}

// One broken driver must not hide the others; and having none is reported as an error too.
template <typename Query>
void unless_broken(const Query& query) {
  try {
    query();
  } catch (const cl::Error&) {
    return;
  }
}

}  // namespace

std::vector<Device> list_devices() {
  std::vector<Device> devices;
  std::vector<cl::Platform> platforms;
  unless_broken([&] {
    std::vector<cl::Platform> found;
    cl::Platform::get(&found);
    platforms = found;
  });
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> handles;
    unless_broken([&] { platform.getDevices(CL_DEVICE_TYPE_ALL, &handles); });
    for (const cl::Device& handle : handles)
      unless_broken([&] { devices.push_back(describe(platform, handle)); });
  }
  return devices;
}

}  // namespace correlate::opencl
