// What the code for all POSIX systems needs from each.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>

namespace correlate::posix {

extern const char* const opencl_loader;

// A descriptor of an empty file in memory that has no name, or -1.
int create_memory_file();
void prefer_huge_pages(void* first, std::size_t bytes);
// For mmap: has all pages mapped at once, which is much quicker than faulting them in.
extern const int populate;
void trim_heap();

// Of the process at the other end of a Unix socket.
std::optional<uid_t> user_at(int socket);

}  // namespace correlate::posix
