#pragma once

#include <functional>

#include "platform/process.h"

namespace correlate {

// Where idle processes wait for a caller. Only processes of the same user, on this computer and with the same
// priority, can meet. Where the system offers no such place, nobody ever does.
class Rendezvous {
 public:
  // `folder` is made, for this user alone, on systems that need one.
  Rendezvous(std::filesystem::path folder, std::string name)
      : folder_(std::move(folder)), name_(std::move(name)) {}

  [[nodiscard]] bool is_attended() const;
  // To one of those that wait, if any does. If another caller was quicker, the channel turns out closed.
  [[nodiscard]] std::unique_ptr<Channel> call() const;
  // Sleeps until the first caller comes, and returns none if `patience` ends first. `prepare` is run once
  // callers can queue.
  [[nodiscard]] std::unique_ptr<Channel> await(std::chrono::milliseconds patience,
                                               const std::function<void()>& prepare) const;

 private:
  std::filesystem::path folder_;
  std::string name_;
};

}  // namespace correlate
