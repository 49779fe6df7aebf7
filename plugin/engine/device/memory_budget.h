#pragma once

#include <algorithm>

#include "device/device.h"

namespace correlate::device {

// How many bytes a job may keep for each purpose. What does not fit is cut into tiles, or read or computed
// again. A host that reads layers before any device is open can make one without a device.
struct MemoryBudget {
  // Where the system does not tell what is free, 3 GiB are assumed.
  explicit MemoryBudget(const Capabilities& device = {},
                        std::size_t free = available_host_memory().value_or(3072 * mebibyte)) {
    // A third of the host's free memory is for keeping things there, and another for a device that shares it.
    const std::size_t third = free / 3, part = std::min(128 * mebibyte, third / 7);
    largest_part_ = third / 7;
    layers = 3 * part;
    pyramids = 2 * part;
    scores = results = part;
    most_buffers = std::min(device.memory / 2, device.zero_copy ? third : SIZE_MAX);
    // With a layer's pixels and a band of the map, a device then holds under 512 MB.
    buffers = std::min({256 * mebibyte, device.memory / 4, most_buffers});
  }

  // Where the pictures are large, these two grow as far as the free memory allows, since reading a layer
  // again or spilling a result takes longer than the job itself.
  [[nodiscard]] std::size_t layers_of(std::size_t bytes) const {
    return std::clamp(5 * bytes, layers, 3 * largest_part_);
  }
  [[nodiscard]] std::size_t results_of(std::size_t bytes) const {
    return std::clamp(2 * bytes, results, largest_part_);
  }

  std::size_t buffers;       // the device's working buffers
  std::size_t most_buffers;  // the same, where `buffers` would make a map several times slower
  std::size_t layers;        // a host's: layers that it has read ahead, or will need again
  std::size_t pyramids;      // of the frames that were registered last
  std::size_t scores;        // frames that are held so that their scores can be computed later
  std::size_t results;       // a host's: finished pixels that it cannot deliver yet

 private:
  std::size_t largest_part_;
};

}  // namespace correlate::device
