#include "host/spool.h"

#include <glib/gstdio.h>

#include <cstring>
#include <utility>

#include "core/parallel.h"
#include "device/memory_budget.h"
#include "host/call.h"
#include "host/host.h"

namespace correlate::gimp {

Spool::Spool()
    : room_(device::MemoryBudget().results), memory_(allocate_pages(room_)), path_(host::temporary_path()) {}

std::size_t Spool::append(const std::byte* from, std::size_t bytes) {
  const std::size_t offset = std::exchange(size_, size_ + bytes);
  const std::size_t held = part_in_memory(offset, bytes);
  if (held > 0) copy_bytes(memory_.get() + offset, from, held);
  if (held == bytes) return offset;
  if (!file_.is_open()) {
    file_.open(path_, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
    check();
    g_remove(path_.c_str());
  }
  file_.seekp(static_cast<std::streamoff>(offset + held - room_))
      .write(reinterpret_cast<const char*>(from + held), static_cast<std::streamsize>(bytes - held))
      .flush();
  check();
  return offset;
}

void Spool::read(std::size_t offset, std::byte* to, std::size_t bytes) {
  const std::size_t held = part_in_memory(offset, bytes);
  if (held > 0) std::memcpy(to, memory_.get() + offset, held);
  if (held == bytes) return;
  file_.seekg(static_cast<std::streamoff>(offset + held - room_))
      .read(reinterpret_cast<char*>(to + held), static_cast<std::streamsize>(bytes - held));
  check();
}

std::size_t Spool::part_in_memory(std::size_t offset, std::size_t bytes) const {
  return std::min(offset + bytes, room_) - std::min(offset, room_);
}

void Spool::check() const {
  if (file_) return;
  const char* cause = g_strerror(errno);
  fail(
      format(_("The new pixels could not be kept in \"%s\": %s. Make room there, or choose another temporary "
               "folder under Preferences > Folders."),
             valid_text(taken(g_path_get_dirname(path_.c_str()))).c_str(), cause));
}

}  // namespace correlate::gimp
