#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace correlate {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
// No system has smaller ones.
constexpr std::size_t page_bytes = 4096;

// Uninitialised, and aligned and padded to whole pages, as zero-copy buffers need.
std::shared_ptr<std::byte> allocate_pages(std::size_t bytes);
// Like allocate_pages, for another process to map too. They take longer to touch for the first time.
std::shared_ptr<std::byte> allocate_shared_pages(std::size_t bytes);
using Allocator = std::shared_ptr<std::byte> (*)(std::size_t bytes);

// Has the system provide new pages now, which it would otherwise do as they are first written.
inline void fault_in(std::byte* first, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += page_bytes) first[at] = {};
}

// A file descriptor, or Windows' handle.
using Handle = std::intptr_t;

// The deleter of shared pages, so that std::get_deleter tells of any pointer into them.
struct SharedPages {
  Handle handle;
  std::byte* first;
  std::size_t bytes;

  void operator()(std::byte*) const;
};
// Takes over a handle that another process has sent.
std::shared_ptr<std::byte> map_shared_pages(Handle handle, std::size_t bytes);

// What this process can still take without swapping or being killed, where the system tells.
std::optional<std::size_t> available_host_memory();

}  // namespace correlate
