#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#include "device/opencl/program.h"

namespace correlate::opencl {

// Device work, described so that the slice runner can cut it wherever it needs to.

struct LocalMemory {
  std::size_t bytes;
};

class Argument {
 public:
  Argument(const cl::Buffer& buffer) : value_(buffer) {}
  Argument(LocalMemory local) : value_(local) {}
  template <typename Value>
    requires std::is_trivially_copyable_v<Value>
  Argument(const Value& value)
      : value_(Bytes(reinterpret_cast<const std::byte*>(&value),
                     reinterpret_cast<const std::byte*>(&value + 1))) {}

  void set(cl::Kernel& kernel, cl_uint index) const {
    if (const auto* buffer = std::get_if<cl::Buffer>(&value_)) kernel.setArg(index, *buffer);
    if (const auto* local = std::get_if<LocalMemory>(&value_)) kernel.setArg(index, local->bytes, nullptr);
    if (const auto* bytes = std::get_if<Bytes>(&value_)) kernel.setArg(index, bytes->size(), bytes->data());
  }

 private:
  using Bytes = std::vector<std::byte>;
  std::variant<cl::Buffer, LocalMemory, Bytes> value_;
};

// `units` independent pieces of work of equal cost. The kernel's first two arguments, which the runner
// sets, are the range of units to do.
struct Launch {
  const Kernel* kernel;
  std::vector<Argument> arguments;
  int units;
  double unit_cost;  // in nanoseconds of a CPU core, roughly; only ratios have to be right
  int group_size;
  int most_groups;  // with fewer groups than units, each group takes several
  int variant = 0;  // tells apart uses of one kernel whose speeds differ
};

// Rows between host memory, where they are `pitch` apart, and the start of a buffer, where they are packed.
struct Transfer {
  cl::Buffer buffer;
  std::size_t row_bytes, pitch;
  int rows;
};
struct Upload : Transfer {
  std::shared_ptr<const std::byte> from;
};
struct Download : Transfer {
  std::byte* to;
};

// Zeroes the start of a buffer; `bytes` is a multiple of 4.
struct Clear {
  cl::Buffer buffer;
  std::size_t bytes;
};

// Makes what kernels wrote to part of a zero-copy buffer visible in the host memory under it.
struct Reveal {
  cl::Buffer buffer;
  std::size_t offset, bytes;
};

using Step = std::variant<Launch, Upload, Download, Clear, Reveal>;
using Schedule = std::vector<Step>;

template <typename Element>
Upload upload_of(const cl::Buffer& buffer, std::vector<Element> elements) {
  const std::size_t bytes = elements.size() * sizeof(Element);
  const auto kept = std::make_shared<std::vector<Element>>(std::move(elements));
  return {{buffer, bytes, bytes, 1}, {kept, reinterpret_cast<const std::byte*>(kept->data())}};
}

template <typename Element>
Download download_to(std::vector<Element>& elements, const cl::Buffer& buffer) {
  const std::size_t bytes = elements.size() * sizeof(Element);
  return {{buffer, bytes, bytes, 1}, reinterpret_cast<std::byte*>(elements.data())};
}

}  // namespace correlate::opencl
