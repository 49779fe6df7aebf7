#include "platform/host_memory.h"

#include <algorithm>
#include <fstream>
#include <new>
#include <string>

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace correlate {
namespace {

// The number after `key` in a file of the Linux kernel's; the first number if `key` is empty.
std::optional<std::size_t> read_figure(const std::string& path, const std::string& key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t figure = 0;
  return file >> figure ? std::optional(figure) : std::nullopt;
}

}  // namespace

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  constexpr std::size_t page = 4096, huge_page = 2 * mebibyte;
  const std::size_t alignment = bytes >= huge_page ? huge_page : page;
  const std::size_t padded = (bytes / page + 1) * page;
  auto* memory = static_cast<std::byte*>(::operator new(padded, std::align_val_t{alignment}));
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes about as long as the correlation itself.
  if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
#endif
  return {memory, [alignment](std::byte* pages) { ::operator delete(pages, std::align_val_t{alignment}); }};
}

std::optional<std::size_t> available_host_memory() {
  const auto kibibytes = read_figure("/proc/meminfo", "MemAvailable:");
  if (!kibibytes) return std::nullopt;
  std::size_t available = *kibibytes * 1024;
  const auto limit = read_figure("/sys/fs/cgroup/memory.max");
  const auto used = read_figure("/sys/fs/cgroup/memory.stat", "anon");
  if (limit && used) available = std::min(available, *limit - std::min(*limit, *used));
  return available;
}

}  // namespace correlate
