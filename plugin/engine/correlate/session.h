#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "device/reusable_buffer.h"
#include "geometry/tiling.h"

namespace correlate {

enum class Slot {
  planes,
  scene_spectra,
  product_spectra,
  products,
  scene_tables,
  pattern_planes,
  pattern_spectra,
  pattern_tables,
  scratch,
  windows,
  tiles,
  recipe,
  peaks,
  summaries,
};

// Everything that lives on one device between jobs: kernels and working buffers.
class Session {
 public:
  Session(device::Device device, const device::Cache& cache, const Control& control = {});

  [[nodiscard]] const device::Device& device() const { return device_; }
  device::Backend& backend() { return *backend_; }

  // Builds its program on first use.
  device::Kernel kernel(const std::string& name, Precision precision, const Control& control);
  // The device is idle when this returns or throws.
  void run(const device::Schedule& schedule, const Control& control, Span span);
  // The time spent in that so far.
  [[nodiscard]] double busy_seconds() const;
  [[nodiscard]] TilingLimits limits(Precision precision) const;
  // Remembers the last few answers, since planning takes as long as a small job.
  Tiling plan(const TilingProblem& problem);
  // A launch of a kernel whose work-groups take `wanted` items on a GPU, and one on a CPU.
  [[nodiscard]] device::Launch launch(const device::Kernel& kernel, int wanted, int units,
                                      double unit_cost) const;
  [[nodiscard]] int lane_workers() const { return 4 * device_.compute_units; }

  // Makes the slots at least this large; other slots may lose their memory.
  void reserve(const std::map<Slot, std::size_t>& sizes);
  [[nodiscard]] const device::Buffer& operator[](Slot slot) const { return slots_.at(slot).buffer(); }
  const device::Buffer& twiddles(int length, Precision precision);

  void release_buffers();
  // Halves the memory that jobs may take; returns false once that would be too little.
  bool shrink();
  // The most bytes that one layer, or one band of a map, may take on the device.
  [[nodiscard]] std::size_t largest_share() const { return std::min(memory * 3 / 8, device_.largest_buffer); }

  std::size_t memory;             // for working buffers
  std::size_t most_memory;        // the same, for two large layers
  std::optional<Size> transform;  // overrides the choice of tile size
  // These name what the pattern slots and the scene's spectra hold, if that can be used again.
  std::string held_pattern, held_scene;

 private:
  device::Device device_;
  std::unique_ptr<device::Backend> backend_;
  std::map<std::pair<std::string, Precision>, device::Kernel> kernels_;
  std::map<Slot, device::ReusableBuffer> slots_;
  std::map<std::pair<int, Precision>, device::Buffer> twiddles_;
  std::deque<std::pair<TilingProblem, Tiling>> plans_;
  std::chrono::duration<double> busy_{};
  std::optional<std::chrono::steady_clock::time_point> busy_since_;
};

}  // namespace correlate
