#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <new>
#include <span>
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
// Of the pages that wait to be used.
constexpr std::size_t most_spare = 512 * mebibyte, most_expected = 256 * mebibyte;

// Whole huge pages.
using Mapping = std::span<std::byte>;

Mapping new_mapping(std::size_t bytes) {
  std::size_t room = bytes + huge_page;
  void* const memory = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  void* aligned = memory;
  auto* first = static_cast<std::byte*>(std::align(huge_page, bytes, aligned, room));
  if (aligned != memory) munmap(memory, bytes + huge_page - room);
  munmap(first + bytes, room - bytes);
  posix::prefer_huge_pages(first, bytes);
  return {first, bytes};
}

// Freed mappings wait here to be used again, since the system would clear every page of a new one. A mapping
// of another size is made of their pages, so they do not raise the peak.
class Spares {
 public:
  Mapping take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find(spares_, bytes, &Mapping::size); found != spares_.end()) {
      const Mapping spare = *found;
      bytes_ -= bytes;
      spares_.erase(found);
      return spare;
    }
    const Mapping made = new_mapping(bytes);
    for (std::size_t filled = 0; filled < bytes && !spares_.empty(); filled += huge_page)
      posix::move_pages(take_oldest(huge_page).data(), huge_page, &made[filled]);
    return made;
  }

  void give(Mapping mapping) {
    // The system may take the pages whenever it needs them.
    madvise(mapping.data(), mapping.size(), MADV_FREE);
    const std::scoped_lock lock(mutex_);
    spares_.push_front(mapping);
    for (bytes_ += mapping.size(); bytes_ > most_spare;) {
      const Mapping excess = take_oldest(bytes_ - most_spare);
      munmap(excess.data(), excess.size());
    }
  }

 private:
  Mapping take_oldest(std::size_t most_bytes) {
    Mapping& oldest = spares_.back();
    const Mapping taken = oldest.last(std::min(most_bytes, oldest.size()));
    oldest = oldest.first(oldest.size() - taken.size());
    if (oldest.empty()) spares_.pop_back();
    bytes_ -= taken.size();
    return taken;
  }

  std::mutex mutex_;
  std::deque<Mapping> spares_;  // the latest first
  std::size_t bytes_ = 0;
};

std::shared_ptr<std::byte> mapped_privately(std::size_t bytes) {
  // Never destroyed, since pages may be freed while the program exits.
  static auto* const spares = new Spares;
  const Mapping mapping = spares->take((bytes + huge_page - 1) / huge_page * huge_page);
  return {mapping.data(), [mapping](std::byte*) { spares->give(mapping); }};
}

class ExpectedPages {
 public:
  explicit ExpectedPages(const std::vector<std::size_t>& sizes) {
    std::deque<std::shared_ptr<std::byte>> held;
    for (std::size_t total = 0; const std::size_t bytes : sizes) {
      if (bytes < least_mapped) continue;
      total += bytes;
      if (total > most_expected) break;
      held.push_back(entries_.emplace_back(bytes, mapped_privately(padded(bytes))).pages);
    }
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
