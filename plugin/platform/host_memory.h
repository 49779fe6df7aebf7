#pragma once

#include <cstddef>
#include <memory>
#include <optional>

namespace correlate {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

// Uninitialised, and aligned and padded to whole pages, as zero-copy buffers need.
std::shared_ptr<std::byte> allocate_pages(std::size_t bytes);

// What this process can still take without swapping or being killed, where the system tells.
std::optional<std::size_t> available_host_memory();

}  // namespace correlate
