// OpenCL with each driver in a process of its own, so that none can take the caller down.
#pragma once

#include <chrono>
#include <vector>

#include "core/options.h"
#include "device/device.h"

namespace correlate::isolated {

// A driver has hung if it is idle for `silent` without answering, or uses the processor for `busy` without
// reporting progress.
struct Patience {
  std::chrono::milliseconds silent{15'000}, busy{240'000};
};

struct Setup {
  std::filesystem::path host;  // the program correlate-opencl
  device::Cache cache;
  Patience patience{};
  // Where a driver's process waits for the next call, and for how long. With no folder, it ends with its
  // call.
  std::filesystem::path lobby{};
  std::chrono::milliseconds linger{30'000};
};

struct Inventory {
  std::vector<device::Device> devices;
  // Of the drivers that could not list theirs: just now, and when they were last tried.
  std::vector<Error> failures{}, quarantined{};
};

// A driver that crashes or hangs is quarantined until its files change.
enum class Quarantine { respect, retry };
Inventory list_devices(const Setup& setup, Quarantine quarantine, const Control& control = {});

// Whether an earlier call has left a GPU open.
bool is_gpu_waiting(const Setup& setup);

// Whether some GPU has the kernels in its cache, which can be told without starting its driver.
bool is_compiled_for_gpu(const device::Cache& cache, Precision precision);
void note_compiled_for_gpu(const device::Cache& cache, Precision precision);

}  // namespace correlate::isolated
