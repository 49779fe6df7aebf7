#include "platform/posix/system.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "platform/host_memory.h"
#include "platform/linux/cgroups.h"
#include "platform/processors.h"

namespace correlate {

const char* const posix::opencl_loader = "libOpenCL.so.1";
const int posix::populate = MAP_POPULATE;

int posix::create_memory_file() {
  return memfd_create("gimp-correlate", MFD_CLOEXEC);
}

void posix::prefer_huge_pages(void* first, std::size_t bytes) {
  madvise(first, bytes, MADV_HUGEPAGE);
}

void posix::trim_heap() {
#ifdef __GLIBC__
  static_cast<void>(malloc_trim(0));
#endif
}

std::optional<uid_t> posix::user_at(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer.uid)
                                                                        : std::nullopt;
}

std::optional<std::size_t> available_host_memory() {
  const auto kibibytes = cgroups::read_figure("/proc/meminfo", "MemAvailable:");
  if (!kibibytes) return std::nullopt;
  return static_cast<std::size_t>(std::min({*kibibytes * 1024, cgroups::free_memory("/").value_or(HUGE_VAL),
                                            0.5 * static_cast<double>(SIZE_MAX)}));
}

int usable_processors() {
  cpu_set_t allowed;
  const double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::thread::hardware_concurrency();
  return std::max(static_cast<int>(std::min(count, std::ceil(cgroups::processors("/").value_or(count)))), 1);
}

}  // namespace correlate
