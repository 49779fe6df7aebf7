// What the code for all POSIX systems needs from each.
#pragma once

#include <cstddef>

namespace correlate::posix {

extern const char* const opencl_loader;

// A descriptor of an empty file in memory that has no name, or -1.
int create_memory_file();
void prefer_huge_pages(void* first, std::size_t bytes);
// For mmap: has all pages mapped at once, which is much quicker than faulting them in.
extern const int populate;

}  // namespace correlate::posix
