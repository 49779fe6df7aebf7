#include "core/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace correlate {
namespace {

thread_local bool in_pool = false;

class Pool {
 public:
  Pool() {
    // The work is bound by memory, which more threads than this do not speed up.
    constexpr unsigned most_threads = 12;
    for (unsigned i = 1; i < std::min(std::thread::hardware_concurrency(), most_threads); ++i)
      helpers_.emplace_back([this](const std::stop_token& stop) { help(stop); });
  }

  void run(int count, const std::function<void(int)>& work) {
    const std::scoped_lock one_caller(caller_);
    std::unique_lock lock(state_);
    work_ = &work;
    count_ = count;
    next_ = 0;
    work_ready_.notify_all();
    take_part(lock);
    work_done_.wait(lock, [this] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void help(const std::stop_token& stop) {
    std::unique_lock lock(state_);
    while (work_ready_.wait(lock, stop, [this] { return next_ < count_; })) take_part(lock);
  }

  void take_part(std::unique_lock<std::mutex>& lock) {
    ++busy_;
    lock.unlock();
    std::exception_ptr failure;
    in_pool = true;
    try {
      for (int index = next_++; index < count_; index = next_++) (*work_)(index);
    } catch (...) {
      failure = std::current_exception();
      next_ = count_;
    }
    in_pool = false;
    lock.lock();
    if (failure) failure_ = failure;
    if (--busy_ == 0) work_done_.notify_one();
  }

  std::mutex caller_, state_;
  std::condition_variable_any work_ready_;
  std::condition_variable work_done_;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<int> next_ = 0;
  int count_ = 0, busy_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;
};

}  // namespace

void parallel_for(int count, const std::function<void(int)>& work) {
  if (count == 1 || in_pool) {
    for (int index = 0; index < count; ++index) work(index);
    return;
  }
  static Pool pool;
  pool.run(count, work);
}

void parallel_rows(const Rect& area, const std::function<void(const Rect&)>& work) {
  if (area.empty()) return;
  constexpr int pixels_per_task = 1 << 16, least_rows = 32;
  const std::vector<Rect> strips =
      cut(area, {area.width, std::max(pixels_per_task / area.width, least_rows)});
  parallel_for(static_cast<int>(strips.size()), [&](int index) { work(strips[index]); });
}

void copy_rows(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
               std::size_t row_bytes, int rows) {
  constexpr std::size_t bytes_per_task = std::size_t{256} * 1024;
  const int rows_per_task = static_cast<int>(std::max<std::size_t>(1, bytes_per_task / row_bytes));
  parallel_for((rows + rows_per_task - 1) / rows_per_task, [&](int task) {
    for (int row = task * rows_per_task; row < std::min(rows, (task + 1) * rows_per_task); ++row)
      std::memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
  });
}

}  // namespace correlate
