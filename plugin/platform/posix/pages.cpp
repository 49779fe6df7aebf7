#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <new>
#include <thread>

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
// Whole layers would leave holes in the heap, and it would grow with their number.
constexpr std::size_t least_mapped = 4 * huge_page;
// Of the pages that wait to be used: those that were freed, and again those that are expected.
constexpr std::size_t most_waiting = 256 * mebibyte;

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
    // The system may take the pages whenever it needs them.
    madvise(mapping.memory, mapping.size, MADV_FREE);
    const std::scoped_lock lock(mutex_);
    spares_.push_front(mapping);
    bytes_ += mapping.size;
    shrink_to(most_waiting);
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

class ExpectedPages {
 public:
  explicit ExpectedPages(const std::vector<std::size_t>& sizes) {
    std::deque<std::shared_ptr<std::byte>> held;
    for (std::size_t total = 0; const std::size_t bytes : sizes)
      if (bytes >= least_mapped && (total += bytes) <= most_waiting)
        held.push_back(entries_.emplace_back(bytes, mapped_privately(padded(bytes))).pages);
    toucher_ = std::jthread([this, held = std::move(held)](const std::stop_token& stop) mutable {
      for (const Entry& entry : entries_) {
        // This changes nothing, even if the pages are taken and written at that moment.
        for (std::size_t at = 0; at < entry.bytes && !entry.taken && !stop.stop_requested(); at += page_bytes)
          __atomic_fetch_or(reinterpret_cast<char*>(held.front().get() + at), 0, __ATOMIC_SEQ_CST);
        held.pop_front();
      }
    });
  }

  // Null if no such size is expected.
  std::shared_ptr<std::byte> take(std::size_t bytes) {
    for (Entry& entry : entries_)
      if (entry.bytes == bytes && !entry.taken.exchange(true)) return std::move(entry.pages);
    return nullptr;
  }

  static inline std::weak_ptr<ExpectedPages> latest;
  static inline std::mutex latest_mutex;

 private:
  struct Entry {
    Entry(std::size_t size, std::shared_ptr<std::byte> memory) : bytes(size), pages(std::move(memory)) {}

    std::size_t bytes;
    std::shared_ptr<std::byte> pages;
    std::atomic<bool> taken = false;
  };

  std::deque<Entry> entries_;
  std::jthread toucher_;
};

std::shared_ptr<std::byte> expected_or_mapped(std::size_t bytes) {
  const std::scoped_lock lock(ExpectedPages::latest_mutex);
  const std::shared_ptr<ExpectedPages> expected = ExpectedPages::latest.lock();
  const std::shared_ptr<std::byte> ready = expected ? expected->take(bytes) : nullptr;
  return ready ? ready : mapped_privately(padded(bytes));
}

}  // namespace

Expectation expect_pages(const std::vector<std::size_t>& bytes) {
  const auto expected = std::make_shared<ExpectedPages>(bytes);
  const std::scoped_lock lock(ExpectedPages::latest_mutex);
  ExpectedPages::latest = expected;
  return expected;
}

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  if (bytes >= least_mapped) return expected_or_mapped(bytes);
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
