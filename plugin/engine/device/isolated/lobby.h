#pragma once

#include "platform/rendezvous.h"

namespace correlate::isolated {

// Where the processes of one driver wait between calls. With no folder, they end with their call.
struct Lobby {
  std::filesystem::path folder;
  std::string name;  // differs whenever the driver would
  std::chrono::milliseconds patience{};

  // Those with a GPU open wait apart, so that callers can tell without disturbing them.
  [[nodiscard]] Rendezvous place(bool gpu_is_open) const { return {folder, name + (gpu_is_open ? "g" : "")}; }

  [[nodiscard]] std::unique_ptr<Channel> call() const {
    if (folder.empty()) return nullptr;
    std::unique_ptr<Channel> channel = place(true).call();
    return channel ? std::move(channel) : place(false).call();
  }
};

}  // namespace correlate::isolated
