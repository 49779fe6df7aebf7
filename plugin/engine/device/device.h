#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/control.h"
#include "device/cache.h"
#include "platform/host_memory.h"

namespace correlate::device {

class Backend;

// In the order that they are tried.
enum class Kind { discrete_gpu, integrated_gpu, cpu, other, built_in };
enum class Obstacle { none, unavailable, no_compiler, too_old, byte_order };

struct Capabilities {
  Kind kind = Kind::other;
  Obstacle obstacle = Obstacle::none;
  bool doubles = false;
  bool zero_copy = false;       // it works on the host's memory
  bool pins_pages = false;      // a buffer over host memory pins it, and takes none of the device's
  bool lanes = false;           // it gets the kernels shaped for vector lanes, not for local memory
  bool keeps_binaries = false;  // asking for a program's binary would compile it all over again
  int compute_units = 1;
  int megahertz = 0;
  std::size_t memory = 0, largest_buffer = 0, local_memory = 0;
  std::size_t widest_group = 1;

  [[nodiscard]] bool is_gpu() const { return kind <= Kind::integrated_gpu; }
  bool operator==(const Capabilities&) const = default;
};

struct Device : Capabilities {
  std::string name;                  // "platform: device", with a number after it where two would be the same
  std::string driver;                // the versions that compiled programs depend on
  std::optional<Error> quarantined;  // how its driver failed, if it has not changed since
  Allocator allocator = allocate_pages;  // of host memory that it can reach without a copy
  // It is handed this device again, so that a test can make it pass for another kind.
  std::function<std::unique_ptr<Backend>(const Device&, const Cache&, const Control&)> open;
};

}  // namespace correlate::device
