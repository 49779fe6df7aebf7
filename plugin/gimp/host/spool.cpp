#include "host/spool.h"

#include <cstring>
#include <utility>

#include "core/parallel.h"
#include "device/memory_budget.h"
#include "host/call.h"
#include "host/host.h"
#include "platform/files.h"

namespace correlate::gimp {

Spool::Spool() : path_(host::temporary_path()) {}

void Spool::begin(std::size_t picture_bytes) {
  memory_.reset();
  memory_ = allocate_pages(room_ = device::MemoryBudget().results_of(picture_bytes));
  size_ = 0;
}

std::size_t Spool::append(const std::byte* from, std::size_t bytes) {
  const std::size_t offset = std::exchange(size_, size_ + bytes);
  const std::size_t held = part_in_memory(offset, bytes);
  if (held > 0) copy_bytes(memory_.get() + offset, from, held);
  if (held == bytes) return offset;
  if (!file_) file_.reset(open_transient_file(path_));
  check(file_ && fseeko(file_.get(), static_cast<off_t>(offset + held - room_), SEEK_SET) == 0 &&
        std::fwrite(from + held, bytes - held, 1, file_.get()) == 1 && std::fflush(file_.get()) == 0);
  return offset;
}

void Spool::read(std::size_t offset, std::byte* to, std::size_t bytes) {
  const std::size_t held = part_in_memory(offset, bytes);
  if (held > 0) std::memcpy(to, memory_.get() + offset, held);
  if (held == bytes) return;
  check(fseeko(file_.get(), static_cast<off_t>(offset + held - room_), SEEK_SET) == 0 &&
        std::fread(to + held, bytes - held, 1, file_.get()) == 1);
}

std::size_t Spool::part_in_memory(std::size_t offset, std::size_t bytes) const {
  return std::min(offset + bytes, room_) - std::min(offset, room_);
}

void Spool::check(bool succeeded) const {
  if (succeeded) return;
  const char* cause = g_strerror(errno);
  fail(
      format(_("The new pixels could not be kept in \"%s\": %s. Make room there, or choose another temporary "
               "folder under Preferences > Folders."),
             valid_text(taken(g_path_get_dirname(path_.c_str()))).c_str(), cause));
}

}  // namespace correlate::gimp
