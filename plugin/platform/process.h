#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "platform/host_memory.h"

namespace correlate {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

// One end of a stream of bytes between two processes.
class Channel {
 public:
  struct Closed {};
  static constexpr std::chrono::milliseconds for_ever{-1};

  // For a child. None if it was not started as one.
  static std::unique_ptr<Channel> to_parent();
  Channel(Handle stream, Handle peer) : stream_(stream), peer_(peer) {}
  virtual ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  // Each moves as many bytes as it can, which is none once `patience` is over. They throw Closed.
  std::size_t read_some(std::span<std::byte> bytes, std::chrono::milliseconds patience) const;
  [[nodiscard]] std::size_t write_some(std::span<const std::byte> bytes,
                                       std::chrono::milliseconds patience) const;
  [[nodiscard]] bool has_bytes() const;
  // The other process must expect it at this place in the stream.
  void send_handle(Handle handle) const;
  [[nodiscard]] Handle receive_handle() const;
  // Waits for the other process to end, and returns whether it did.
  [[nodiscard]] bool ends_within(std::chrono::milliseconds patience) const;

 protected:
  Handle stream_, peer_;
};

// A child process, which is left to end by itself when its channel closes.
class ChildProcess final : public Channel {
 public:
  // `more` is added to the environment. Throws std::system_error.
  ChildProcess(const std::filesystem::path& program, const Environment& more);
  ~ChildProcess() override;
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  void kill() const;
  // Once the channel is closed: whether the user or the system ended it, and not a fault of its own.
  [[nodiscard]] bool was_ended_from_outside() const;
};

// For a child that outlives its parent: lets go of the terminal, the standard error and the working folder,
// and returns freed memory to the system.
void let_go_of_parent();

// The time that all threads of this process have run.
std::chrono::duration<double> processor_time();

}  // namespace correlate
