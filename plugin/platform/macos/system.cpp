#include "platform/posix/system.h"

#include <fcntl.h>
#include <mach/mach.h>
#include <malloc/malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <thread>

#include "platform/opencl_drivers.h"
#include "platform/processors.h"

namespace correlate {

const char* const posix::opencl_loader = "/System/Library/Frameworks/OpenCL.framework/OpenCL";

int posix::create_memory_file() {
  const std::string name = "/correlate-" + std::to_string(std::random_device{}());
  const int file = shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600);
  if (file >= 0) shm_unlink(name.c_str());
  return file;
}

// The system offers neither.
void posix::prefer_huge_pages(void*, std::size_t) {}
const int posix::populate = 0;

void posix::trim_heap() {
  malloc_zone_pressure_relief(nullptr, 0);
}

std::optional<uid_t> posix::user_at(int socket) {
  uid_t user = 0;
  gid_t group = 0;
  return getpeereid(socket, &user, &group) == 0 ? std::optional(user) : std::nullopt;
}

std::optional<std::size_t> available_host_memory() {
  vm_statistics64_data_t pages;
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  if (host_statistics64(mach_host_self(), HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages), &count) !=
      KERN_SUCCESS)
    return std::nullopt;
  return (std::size_t{pages.free_count} + pages.inactive_count + pages.purgeable_count) * vm_page_size;
}

int usable_processors() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

// The drivers come with the system.
std::vector<OpenclDriver> installed_opencl_drivers() {
  return {{"OpenCL", {}, {"/System/Library/CoreServices/SystemVersion.plist"}}};
}

}  // namespace correlate
