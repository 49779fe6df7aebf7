#include <sys/mman.h>
#include <unistd.h>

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
                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_SHARED | (allocated_here ? 0 : posix::populate), file, 0);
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

// Starts on a huge page, and is a whole number of them.
std::shared_ptr<std::byte> mapped_privately(std::size_t wanted) {
  const std::size_t bytes = (wanted + huge_page - 1) / huge_page * huge_page, length = bytes + huge_page;
  void* const memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  void* aligned = memory;
  std::size_t room = length;
  auto* first = static_cast<std::byte*>(std::align(huge_page, bytes, aligned, room));
  posix::prefer_huge_pages(first, bytes);
  return {first, [memory, length](std::byte*) { munmap(memory, length); }};
}

}  // namespace

std::shared_ptr<std::byte> allocate_pages(std::size_t bytes) {
  if (bytes >= least_mapped) return mapped_privately(padded(bytes));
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
