#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace correlate {

// The loops outside the kernels are too short to gain from more threads than this.
constexpr int threads_for_host = 16;
// A single pass over memory gains too little from more than this to be worth the desktop's cores.
constexpr int threads_for_memory = 12;
// A job on a GPU is to leave the processor to the desktop, so few threads copy for it.
constexpr int threads_for_bus = 2;

// The threads of the loops below. They start when a loop needs them, and end when the last owner lets go.
// Each device::Context is an owner; with none, every loop starts and ends threads of its own. A static
// object must not be one, since under Windows, joining a thread while the program exits can hang.
class ThreadPool;
std::shared_ptr<ThreadPool> shared_thread_pool();

int most_workers();
// Calls `work` for each index below `count`, on at most `workers` threads, which are numbered from 0.
using SharedWork = std::function<void(int worker, int index)>;
void share_out(int workers, int count, const SharedWork& work);

// Calls `work` for each index below `count`, on a few threads, and returns when all are done.
// Within `work`, it is a plain loop.
void parallel_for(int count, const std::function<void(int)>& work);

// Copies on several threads, since writing to new pages is too slow on one.
void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes);
void copy_rows(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
               std::size_t row_bytes, int rows, int threads = threads_for_memory);

}  // namespace correlate
