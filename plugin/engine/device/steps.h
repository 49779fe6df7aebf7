// Device work, described so that the slice runner can cut it wherever it needs to.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/options.h"

namespace correlate::device {

// Memory on a device. Only its backend knows what it points to.
using Buffer = std::shared_ptr<void>;
using HostMemory = std::shared_ptr<const std::byte>;
enum class Access { read, read_write };

struct Kernel {
  int number;  // among those of its backend
  std::size_t widest_group = 1, preferred_multiple = 1;

  // A power of two that the device and the kernel allow, as near to `wanted` as they prefer.
  [[nodiscard]] int group_size(int wanted) const {
    const std::size_t size = std::max(static_cast<std::size_t>(wanted), preferred_multiple);
    return static_cast<int>(std::bit_floor(std::clamp<std::size_t>(size, 1, widest_group)));
  }
};

struct LocalMemory {
  std::size_t bytes;
};

struct Argument {
  using Bytes = std::vector<std::byte>;

  Argument(const Buffer& buffer) : value(buffer) {}
  Argument(LocalMemory local) : value(local) {}
  Argument(Bytes bytes) : value(std::move(bytes)) {}
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  Argument(const Value& plain)
      : value(Bytes(reinterpret_cast<const std::byte*>(&plain),
                    reinterpret_cast<const std::byte*>(&plain + 1))) {}

  std::variant<Buffer, LocalMemory, Bytes> value;
};

// `units` independent pieces of work of equal cost.
struct Grid {
  Kernel kernel;
  int units;
  double unit_cost;  // in nanoseconds of a CPU core, roughly; only ratios have to be right
  int group_size;
  int most_groups;  // with fewer groups than units, each group takes several
  int variant = 0;  // tells apart uses of one kernel whose speeds differ
  int first_unit = 0;
};
// The kernel's first two arguments, which the runner sets, are the range of units to do.
struct Launch : Grid {
  std::vector<Argument> arguments{};
};

// Rows between host memory, where they are `pitch` apart, and a buffer, where they are packed.
struct Transfer {
  Buffer buffer;
  std::size_t row_bytes, pitch;
  int rows;
  int first_row = 0;  // in the buffer
  // It may run beside kernels: for an upload, no earlier one of the schedule uses these rows, and for a
  // download, no later step changes them.
  bool concurrent = false;
};
struct Upload : Transfer {
  HostMemory from;
};
struct Download : Transfer {
  std::shared_ptr<std::byte> to;
};

// Zeroes the start of a buffer; `bytes` is a multiple of 4.
struct Clear {
  Buffer buffer;
  std::size_t bytes;
};

// Makes what kernels wrote to part of a zero-copy buffer visible in the host memory under it.
struct Reveal {
  Buffer buffer;
  std::size_t offset, bytes;
};

using Step = std::variant<Launch, Upload, Download, Clear, Reveal>;
using Schedule = std::vector<Step>;

inline bool is_launched_on(const Schedule& schedule, const Buffer& buffer) {
  const auto is_buffer = [&](const Argument& argument) {
    const auto* own = std::get_if<Buffer>(&argument.value);
    return own != nullptr && *own == buffer;
  };
  return std::ranges::any_of(schedule, [&](const Step& step) {
    const auto* launch = std::get_if<Launch>(&step);
    return launch != nullptr && std::ranges::any_of(launch->arguments, is_buffer);
  });
}

template <typename Element>
Upload upload_of(const Buffer& buffer, std::vector<Element> elements) {
  const std::size_t bytes = elements.size() * sizeof(Element);
  const auto kept = std::make_shared<std::vector<Element>>(std::move(elements));
  return {{buffer, bytes, bytes, 1}, {kept, reinterpret_cast<const std::byte*>(kept->data())}};
}

// `elements` must outlast the run.
template <typename Element>
Download download_to(std::vector<Element>& elements, const Buffer& buffer) {
  const std::size_t bytes = elements.size() * sizeof(Element);
  return {{buffer, bytes, bytes, 1}, {Buffer(), reinterpret_cast<std::byte*>(elements.data())}};
}

}  // namespace correlate::device
