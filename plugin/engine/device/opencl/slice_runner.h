#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/control.h"
#include "device/opencl/steps.h"

namespace correlate::opencl {

struct SliceRecord {
  double seconds = 0;                                 // that the device was busy
  std::vector<std::pair<std::string, double>> parts;  // the same, command by command
};

// The one place that enqueues work. It cuts schedules into slices short enough for the desktop to
// get its turn on the device, keeps at most two in flight, and waits for them without spinning.
class SliceRunner {
 public:
  SliceRunner(const cl::Context& context, const Device& device);
  ~SliceRunner();
  SliceRunner(const SliceRunner&) = delete;
  SliceRunner& operator=(const SliceRunner&) = delete;

  // The device is idle when this returns or throws.
  void run(const Schedule& schedule, const Control& control, Span span);

  double slice_seconds;
  std::function<void(const SliceRecord&)> observer;  // told of each finished slice

 private:
  using Clock = std::chrono::steady_clock;

  // Measured time per unit of cost for one kind of command.
  struct Pace {
    std::string name;
    double seconds = 0, cost = 0;
    double quickest = 0;  // no command of this kind has taken less, however small
    int measurements = 0;
    bool pending = false;  // its first measurement is under way
    [[nodiscard]] double rate() const { return measurements > 0 ? seconds / cost : 1e-9; }
  };
  struct Command {
    cl::Event event;
    Pace* pace;
    double cost;
  };
  struct Slice {
    std::vector<Command> commands;
    double expected_seconds = 0, cost = 0;
    Clock::time_point began;
  };
  // Pinned host memory, which a GPU reads and writes several times faster than ordinary memory.
  struct Stage {
    cl::Buffer buffer;
    std::byte* memory = nullptr;
    cl::Event in_use;
    std::function<void()> deliver;
  };

  void submit(const Launch& launch);
  void submit(const Upload& upload);
  void submit(const Download& download);
  void submit(const Clear& clear);
  void submit(const Reveal& reveal);

  // Feeds `units` to `enqueue(first, count)` in runs of `least` to `most` that fill the slices.
  void feed(Pace& pace, int units, double unit_cost, int least, int most,
            const std::function<cl::Event(int, int)>& enqueue);
  Pace& pace_of(const std::string& name, const void* kind = nullptr, int variant = 0);
  void close_slice();
  void retire_oldest();
  [[nodiscard]] int rows_per_stage(const Transfer& transfer) const;
  Stage& next_stage();
  void release(Stage& stage);
  void abandon() noexcept;

  cl::Context context_;
  cl::CommandQueue queue_;
  int compute_units_;
  bool staged_;
  std::map<std::tuple<std::string, const void*, int>, Pace> paces_;
  std::array<Stage, 3> stages_;
  std::size_t stages_used_ = 0;

  const Control* control_ = nullptr;
  Span span_;
  double total_cost_ = 0, done_cost_ = 0;
  Slice open_;
  std::deque<Slice> in_flight_;
  Clock::time_point last_retired_;
};

}  // namespace correlate::opencl
