#include "device/opencl/devices.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <sstream>
#include <tuple>

namespace correlate::opencl {
namespace {

// Drivers pad their strings with spaces and NULs.
std::string tidy(const std::string& text) {
  std::istringstream words(text.substr(0, text.find('\0')));
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

std::string folded(std::string_view text) {
  std::string result = tidy(std::string(text));
  for (char& letter : result)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return result;
}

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
  device.handle = handle;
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
    device.kind = unified != CL_FALSE ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu;
  } else if ((type & CL_DEVICE_TYPE_CPU) != 0) {
    device.kind = DeviceKind::cpu;
  }
  device.zero_copy = unified != CL_FALSE || device.kind == DeviceKind::cpu;
  device.doubles =
      (" " + tidy(handle.getInfo<CL_DEVICE_EXTENSIONS>()) + " ").find(" cl_khr_fp64 ") != std::string::npos;
  // The CPU runtimes without doubles are GPU emulators, which vectorise across work-items.
  device.lanes = device.kind == DeviceKind::cpu && device.doubles;
  // PoCL compiles each kernel for the launch it gets, and has a cache of its own for the results.
  device.keeps_binaries = device.name.starts_with("Portable Computing Language:");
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

template <typename Test>
std::vector<Device> those(const std::vector<Device>& devices, const Test& test) {
  std::vector<Device> found;
  std::ranges::copy_if(devices, std::back_inserter(found), test);
  return found;
}

std::vector<std::string> names_of(const std::vector<Device>& devices) {
  std::vector<std::string> names;
  std::ranges::transform(devices, std::back_inserter(names), &Device::name);
  return names;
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
  make_names_distinct(devices);
  return devices;
}

void make_names_distinct(std::vector<Device>& devices) {
  std::map<std::string, int> seen;
  for (Device& device : devices)
    if (const int count = ++seen[folded(device.name)]; count > 1) device.name += " #" + std::to_string(count);
}

std::vector<Device> choose_devices(const std::vector<Device>& devices, std::string_view request) {
  if (devices.empty()) throw Error(Fault::no_runtime);
  const std::string wanted = folded(request);
  const bool any = wanted == "auto" || wanted.empty();
  std::vector<Device> chosen;
  if (any || wanted == "gpu" || wanted == "cpu") {
    chosen = those(devices, [&](const Device& device) {
      return any || (wanted == "gpu" ? device.is_gpu() : device.kind == DeviceKind::cpu);
    });
    std::ranges::stable_sort(chosen, {}, [](const Device& device) {
      return std::tuple(device.obstacle != Obstacle::none, device.kind, !device.lanes,
                        -device.compute_units * std::int64_t{device.megahertz});
    });
  } else {
    chosen = those(devices, [&](const Device& device) { return folded(device.name) == wanted; });
    if (chosen.empty())
      chosen = those(devices, [&](const Device& device) {
        return folded(device.name).find(wanted) != std::string::npos;
      });
    if (chosen.size() > 1) throw Error(Fault::ambiguous_device, std::string(request), names_of(devices));
  }
  if (chosen.empty()) throw Error(Fault::unknown_device, std::string(request), names_of(devices));
  return chosen;
}

}  // namespace correlate::opencl
