#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <typeindex>

#include "core/parallel.h"
#include "device/memory_budget.h"
#include "device/reusable_buffer.h"
#include "device/signature.h"
#include "image/layer.h"

namespace correlate::device {

class Context;

// A small job that shows whether a device computes rightly. It makes 8-bit samples from the layers that
// `noise` gives, which are the same for each device that runs it.
using Noise = std::function<Layer(Size, int components)>;
using Rehearsal = std::function<std::vector<std::uint8_t>(Context&, const Noise& noise, const Control&)>;

// Names a working buffer. Each kind of work has an enum of its own, so no two kinds share a buffer.
struct BufferName {
  template <typename Enum>
    requires std::is_enum_v<Enum>
  BufferName(Enum name) : number(static_cast<int>(name)), kind(typeid(Enum)) {}
  auto operator<=>(const BufferName&) const = default;

  int number;
  std::type_index kind;
};

// An open device, with all that outlasts a job on it: its threads, kernels, working buffers and memory
// budget. For one thread at a time.
class Context {
 public:
  Context(Device device, const Cache& cache, const Control& control = {});

  [[nodiscard]] const Device& device() const { return device_; }
  Backend& backend() { return *backend_; }

  // Builds its program on first use.
  template <typename... Parameters>
  TypedKernel<Parameters...> kernel(Signature<Parameters...> signature, Precision precision,
                                    const Control& control) {
    return {kernel_named(signature.name, precision, control)};
  }
  // For `units` of work, by work-groups of about `wanted` items on a GPU, and of one on a CPU.
  template <typename... Parameters>
  [[nodiscard]] TypedGrid<Parameters...> grid(const TypedKernel<Parameters...>& kernel, int wanted, int units,
                                              double unit_cost) const {
    if (device_.lanes) return {{kernel, units, unit_cost, 1, lane_workers()}};
    return {{kernel, units, unit_cost, kernel.group_size(wanted), units}};
  }
  // The most work-groups of a launch on a CPU.
  [[nodiscard]] int lane_workers() const { return 4 * device_.compute_units; }
  // The device is idle when this returns or throws.
  void run(const Schedule& schedule, const Control& control, Span span);
  // The time spent in `run` so far.
  [[nodiscard]] double busy_seconds() const;

  // Makes these working buffers at least so many bytes large, and frees others if the budget asks for it.
  // Returns those of them that are newly allocated, and so do not hold what they did.
  std::set<BufferName> reserve(const std::map<BufferName, std::size_t>& sizes);
  [[nodiscard]] const Buffer& operator[](BufferName name) const { return buffers_.at(name).buffer(); }
  void release_buffers() { buffers_.clear(); }
  // Frees the working buffers and halves their budget; returns false once that would be too little.
  bool shrink();
  // The most bytes that one layer, or one band of a result, may take on the device.
  [[nodiscard]] std::size_t largest_share() const {
    return std::min(budget.buffers * 3 / 8, device_.largest_buffer);
  }

  MemoryBudget budget;
  // Called before a resampling or a merge, so that a device can be tested on each `kind` of job.
  std::function<void(const std::string& kind, const Rehearsal&, const Control&)> before_work;

 private:
  Kernel kernel_named(const std::string& name, Precision precision, const Control& control);

  // Contexts share one pool, or two that work at once would have more threads than there are cores.
  std::shared_ptr<ThreadPool> threads_ = shared_thread_pool();
  Device device_;
  std::unique_ptr<Backend> backend_;
  std::map<std::pair<std::string, Precision>, Kernel> kernels_;
  std::map<BufferName, ReusableBuffer> buffers_;
  std::chrono::duration<double> busy_{};
  std::optional<std::chrono::steady_clock::time_point> busy_since_;
};

}  // namespace correlate::device
