#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "device/opencl/buffers.h"
#include "device/opencl/slice_runner.h"
#include "geometry/tiling.h"

namespace correlate {

// The arithmetic of planes and transforms: floats, or doubles (pairs of floats where there are none).
enum class Precision { fast, precise };

enum class Slot {
  planes,
  scene_spectra,
  product_spectra,
  products,
  scene_tables,
  pattern_spectra,
  pattern_tables,
  scratch,
  windows,
  tiles,
  recipe,
  peaks,
  summaries,
};

// Everything that lives on one device between jobs: context, queue, programs and working buffers.
class Session {
 public:
  Session(opencl::Device device, opencl::ProgramCache cache);

  [[nodiscard]] const opencl::Device& device() const { return device_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  opencl::SliceRunner& runner() { return runner_; }

  // Builds the program on first use.
  opencl::Program& program(Precision precision, const Control& control);
  // Drops the cached binaries that this session has loaded; returns whether there were any.
  bool distrust_cache();
  [[nodiscard]] TilingLimits limits(Precision precision) const;
  // Remembers the last few answers, since planning takes as long as a small job.
  Tiling plan(const TilingProblem& problem);
  // A launch of a kernel whose work-groups take `wanted` items on a GPU, and one on a CPU.
  [[nodiscard]] opencl::Launch launch(const opencl::Kernel& kernel, int wanted, int units,
                                      double unit_cost) const;
  [[nodiscard]] int lane_workers() const { return 4 * device_.compute_units; }

  // Makes the slots at least this large; other slots may lose their memory.
  void reserve(const std::map<Slot, std::size_t>& sizes);
  [[nodiscard]] const cl::Buffer& operator[](Slot slot) const { return slots_.at(slot).buffer(); }
  const cl::Buffer& twiddles(int length, Precision precision);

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
  opencl::Device device_;
  opencl::ProgramCache cache_;
  cl::Context context_;
  std::array<std::optional<opencl::Program>, 2> programs_;
  std::map<Slot, opencl::ReusableBuffer> slots_;
  std::map<std::pair<int, Precision>, cl::Buffer> twiddles_;
  std::deque<std::pair<TilingProblem, Tiling>> plans_;
  opencl::SliceRunner runner_;
};

}  // namespace correlate
