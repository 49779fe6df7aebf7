#pragma once

#include "device/isolated/drivers.h"
#include "device/isolated/message.h"

namespace correlate::isolated {

// A process that hosts one driver. If that crashes or hangs, or cannot be stopped, the process is ended, and
// this call and all later ones throw.
class Connection {
 public:
  // Starts the process.
  Connection(const Setup& setup, const Environment& environment);
  // To one that an earlier call has left. Its failures are not held against the driver.
  Connection(const Setup& setup, std::unique_ptr<Channel> inherited);

  // Returns the answer. `phase` is what the driver is to do, for the error if it does not.
  Message ask(Message order, Phase phase, const Control& control = {}, const Slicing* slicing = nullptr);
  // The same, with shared pages.
  void hand_over(Message order, Handle handle);
  // For an order that has no answer.
  void tell(Message order) noexcept;
  [[nodiscard]] bool is_open() const { return process_ != nullptr; }
  [[nodiscard]] bool is_inherited() const { return child_ == nullptr; }
  // Ends the process, which would otherwise wait for the next call.
  void end(const Error& reason) noexcept;

  std::function<void(Fault)> on_crash_or_hang;

 private:
  class Watchdog;
  Message exchange(Message& order, std::optional<Handle> handle, Phase phase, const Control& control,
                   const Slicing* slicing);
  Message await(Watchdog& watchdog, const Control& control, const Slicing* slicing);
  [[noreturn]] void give_up(Fault fault, const std::string& detail = {});

  Patience patience_;
  std::unique_ptr<Channel> process_;
  const ChildProcess* child_ = nullptr;  // the same, if it was started here
  std::optional<Error> ending_;
};

}  // namespace correlate::isolated
