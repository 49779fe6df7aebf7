#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "device/backend.h"

namespace correlate::device {

// The one place that enqueues work. It cuts schedules into slices short enough for the desktop to get its
// turn on the device, and for Cancel to be prompt. Each kind of device derives from it, to carry out the
// commands.
class SliceRunner {
 public:
  SliceRunner(const SliceRunner&) = delete;
  SliceRunner& operator=(const SliceRunner&) = delete;
  virtual ~SliceRunner() = default;

  // The device is idle when this returns or throws.
  void run(const Schedule& schedule, const Control& control, Span span);

 protected:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  // Waits for a command, and returns how long the device took over it, or 0 if it cannot tell. Waking up to
  // `slack` late costs nothing.
  using Completion = std::function<double(Clock::time_point expected, Seconds slack)>;

  // `depth` slices may be in flight at once.
  SliceRunner(const Capabilities& device, const Slicing& slicing, std::size_t depth)
      : slicing_(slicing), compute_units_(device.compute_units), staged_(!device.zero_copy), depth_(depth) {}

  // Each takes `count` units, rows or bytes from `first` on.
  virtual Completion launch(const Launch& launch, int first, int count) = 0;
  // For a launch that nobody will wait for, since another follows it in order.
  virtual void launch_unwatched(const Launch& step, int first, int count) { launch(step, first, count); }
  virtual Completion upload(const Upload& upload, int first, int count) = 0;
  virtual Completion download(const Download& download, int first, int count) = 0;
  virtual Completion clear(const Buffer& buffer, std::size_t first, std::size_t count) = 0;
  virtual Completion reveal(const Reveal& reveal) = 0;

  [[nodiscard]] virtual const std::string& name_of(const Kernel& kernel) const = 0;
  // How many rows each command of a transfer with this host memory must take; 0 for any number.
  [[nodiscard]] virtual int rows_at_once(const Transfer&, const std::byte*) const { return 0; }
  virtual void flush() {}
  // After the last command of a schedule, or in place of the rest of them.
  virtual void finish() {}
  virtual void abandon() noexcept {}

  [[nodiscard]] bool staged() const { return staged_; }

 private:
  // Measured time per unit of cost for one kind of command.
  struct Pace {
    std::string name;
    double seconds = 0, cost = 0;
    double quickest = 0;                  // no command of this kind has taken less, however small
    int measurements = 0, unwatched = 0;  // the latter since the last measurement
    bool pending = false;                 // its first measurement is under way
    [[nodiscard]] double rate() const { return measurements > 0 ? seconds / cost : 1e-9; }
  };
  struct Command {
    Completion completion;
    Pace* pace;
    double cost;
  };
  struct Slice {
    std::vector<Command> commands;
    double expected_seconds = 0, cost = 0;
    Clock::time_point began;
  };
  // A step, as units of equal cost that are enqueued in runs of `least` to `most`.
  struct Work {
    Pace& pace;
    int units;
    double unit_cost;
    int least, most;
    std::function<Completion(int first, int count)> enqueue;
    const Launch* followed = nullptr;  // the step, if it and the next are launches
  };

  Work work_of(const Launch& step);
  Work work_of(const Upload& step);
  Work work_of(const Download& step);
  Work work_of(const Clear& step);
  Work work_of(const Reveal& step);
  Work rows_of(const Transfer& transfer, const std::byte* memory, const char* name,
               std::function<Completion(int, int)> enqueue);
  Pace& pace_of(const std::string& name, int kernel = 0, int variant = 0);
  void feed(const Work& work);
  void enqueue(const Work& work, int first, int count);
  void close_slice();
  void retire_oldest();

  const Slicing& slicing_;
  int compute_units_;
  bool staged_;
  std::size_t depth_;
  std::map<std::tuple<std::string, int, int>, Pace> paces_;

  const Control* control_ = nullptr;
  Span span_;
  double total_cost_ = 0, done_cost_ = 0;
  Slice open_;
  std::deque<Slice> in_flight_;
  Clock::time_point last_retired_;
};

}  // namespace correlate::device
