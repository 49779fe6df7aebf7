#pragma once

#include <string_view>

namespace correlate {

// The files of kernels/, joined at build time. Merging is a program of its own, so that no other job waits
// for it to be compiled.
std::string_view correlation_source();
std::string_view merge_source();

inline std::string_view source_with(std::string_view kernel) {
  return kernel.starts_with("merge_") ? merge_source() : correlation_source();
}

}  // namespace correlate
