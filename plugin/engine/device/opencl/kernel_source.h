#pragma once

#include <string_view>

namespace correlate {

// The files of kernels/, joined at build time. A job waits only for the parts that it needs to be compiled.
struct KernelSource {
  std::string_view text;
  int part;
};

// That which has this kernel.
KernelSource correlation_source(std::string_view kernel = {});
KernelSource merge_source(std::string_view kernel);

inline KernelSource source_with(std::string_view kernel) {
  return kernel.starts_with("merge_") ? merge_source(kernel) : correlation_source(kernel);
}

}  // namespace correlate
