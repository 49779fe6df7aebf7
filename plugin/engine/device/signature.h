// Launches whose arguments the compiler checks. The build declares each kernel of kernels/ as a Signature, in
// correlation_signatures.h or merge_signatures.h.
#pragma once

#include <concepts>

#include "device/steps.h"

namespace correlate::device {

// A kernel's working memory: a buffer in the shape for CPUs, and local memory in that for GPUs.
struct Scratch : Argument {
  Scratch(const Buffer& buffer) : Argument(buffer) {}
  Scratch(LocalMemory local) : Argument(local) {}
};

// A kernel that has been built for a device.
template <typename... Parameters>
struct TypedKernel : Kernel {};

// A kernel's name, and its parameters after the range of units.
template <typename... Parameters>
struct Signature {
  using Built = TypedKernel<Parameters...>;
  const char* name;
};

// A launch that still lacks its arguments.
template <typename... Parameters>
struct TypedGrid : Grid {
  // Nothing is converted, since a kernel gets each argument as its bytes.
  template <typename... Given>
    requires std::same_as<Signature<Given...>, Signature<Parameters...>>
  [[nodiscard]] Launch with(const Given&... arguments) const {
    return {*this, {arguments...}};
  }
};

}  // namespace correlate::device
