#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "device/opencl/api.h"

namespace correlate::opencl {

// In the order that `auto` prefers them.
enum class DeviceKind { discrete_gpu, integrated_gpu, cpu, other };
enum class Obstacle { none, unavailable, no_compiler, too_old, byte_order };

struct Device {
  cl::Device handle;
  std::string name;    // "platform: device", with a number after it where two would be the same
  std::string driver;  // the versions that compiled programs depend on
  DeviceKind kind = DeviceKind::other;
  Obstacle obstacle = Obstacle::none;
  bool doubles = false;
  bool zero_copy = false;       // it works on the host's memory
  bool lanes = false;           // it gets the kernels shaped for vector lanes, not for local memory
  bool keeps_binaries = false;  // asking for a program's binary would compile it all over again
  int compute_units = 1;
  int megahertz = 0;
  std::size_t memory = 0, largest_buffer = 0, local_memory = 0;
  std::size_t widest_group = 1;

  [[nodiscard]] bool is_gpu() const { return kind <= DeviceKind::integrated_gpu; }
};

// Every device of every platform that answers. Empty where there is no OpenCL.
std::vector<Device> list_devices();

// Numbers the devices that share a name, from the second on.
void make_names_distinct(std::vector<Device>& devices);

// The devices to try for `request`, best first: any for "auto", those of a kind for "gpu" or "cpu", or
// else the one device whose name is or contains it. Letter case and outer spaces do not matter.
std::vector<Device> choose_devices(const std::vector<Device>& devices, std::string_view request);

}  // namespace correlate::opencl
