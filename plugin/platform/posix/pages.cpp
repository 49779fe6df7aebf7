#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <new>

#include "platform/host_memory.h"
#include "platform/posix/system.h"

namespace correlate {
namespace {

std::size_t padded(std::size_t bytes) {
  return (bytes / page_bytes + 1) * page_bytes;
}

std::shared_ptr<std::byte> mapped(int file, std::size_t bytes, bool allocated_here) {
  void* memory = file < 0 || (allocated_here && ftruncate(file, static_cast<off_t>(bytes)) != 0)
                     ? MAP_FAILED
                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | posix::populate, file, 0);
  if (memory == MAP_FAILED) {
    close(file);
    throw std::bad_alloc();
  }
  posix::prefer_huge_pages(memory, bytes);
  auto* first = static_cast<std::byte*>(memory);
  return {first, SharedPages{file, first, bytes}};
}

constexpr std::size_t huge_page = 2 * mebibyte;

struct Mapping {
  void* memory;
  std::size_t size;
};

// Freed mappings wait here to be used again, since the system would clear every page of a new one. Any
// request that they cannot serve gives as much back, so they do not raise the peak.
class Spares {
 public:
  std::optional<Mapping> take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto fits = [&](const Mapping& spare) {
      return spare.size >= size && spare.size <= size + size / 8;
    };
    if (const auto found = std::ranges::find_if(spares_, fits); found != spares_.end()) {
      const Mapping spare = *found;
      bytes_ -= spare.size;
      spares_.erase(found);
      return spare;
    }
    shrink_to(bytes_ - std::min(bytes_, size));
    return std::nullopt;
  }

  void give(const Mapping& mapping) {
    constexpr std::size_t most_bytes = 256 * mebibyte;
    // The system may take the pages whenever it needs them.
    madvise(mapping.memory, mapping.size, MADV_FREE);
    const std::scoped_lock lock(mutex_);
    spares_.push_front(mapping);
    bytes_ += mapping.size;
    shrink_to(most_bytes);
  }

 private:
  void shrink_to(std::size_t bytes) {
    for (; bytes_ > bytes; spares_.pop_back()) {
      munmap(spares_.back().memory, spares_.back().size);
      bytes_ -= spares_.back().size;
    }
  }

  std::mutex mutex_;
  std::deque<Mapping> spares_;  // the latest first
  std::size_t bytes_ = 0;
};

Mapping new_mapping(std::size_t size) {
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {memory, size};
}

std::shared_ptr<std::byte> mapped_privately(std::size_t bytes) {
  // Never destroyed, since pages may be freed while the program exits.
  static auto* const spares = new Spares;
  const std::optional<Mapping> spare = spares->take(bytes + huge_page);
  const Mapping mapping = spare ? *spare : new_mapping(bytes + huge_page);
  void* first = mapping.memory;
  std::size_t room = mapping.size;
  posix::prefer_huge_pages(std::align(huge_page, bytes, first, room), bytes);
  return {static_cast<std::byte*>(first), [mapping](std::byte*) { spares->give(mapping); }};
}

}  // namespace

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  // Whole layers would leave holes in the heap, and it would grow with their number.
  if (bytes >= 4 * huge_page) return mapped_privately(padded(bytes));
  const std::align_val_t alignment{bytes >= huge_page ? huge_page : page_bytes};
  auto* memory = static_cast<std::byte*>(::operator new(padded(bytes), alignment));
  // Faulting in small pages takes about as long as the correlation itself.
  if (bytes >= huge_page) posix::prefer_huge_pages(memory, padded(bytes));
  return {memory, [alignment](std::byte* pages) { ::operator delete(pages, alignment); }};
}

std::shared_ptr<std::byte> allocate_shared_pages(std::size_t bytes) {
  return mapped(posix::create_memory_file(), padded(bytes), true);
}

std::shared_ptr<std::byte> map_shared_pages(Handle handle, std::size_t bytes) {
  return mapped(static_cast<int>(handle), bytes, false);
}

void SharedPages::operator()(std::byte*) const {
  munmap(first, bytes);
  close(static_cast<int>(handle));
}

}  // namespace correlate
