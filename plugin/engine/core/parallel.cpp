#include "core/parallel.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "platform/processors.h"

namespace correlate {
namespace {

constexpr std::size_t bytes_per_task = std::size_t{256} * 1024;

thread_local bool in_pool = false;

// Spins briefly before a thread sleeps, since the next loop often comes sooner than a sleeper could wake.
void linger_until(const auto& done) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  while (!done() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    std::unique_lock lock(state_);
    ending_ = true;
    lock.unlock();
    for (Helper& helper : helpers_) helper.called.notify_one();
    for (Helper& helper : helpers_)
      if (helper.thread.joinable()) helper.thread.join();
  }

  void run(int workers, int count, const SharedWork& work) {
    const std::scoped_lock one_caller(caller_);
    std::unique_lock lock(state_);
    while (std::ssize(helpers_) < workers - 1) {
      Helper& helper = helpers_.emplace_back();
      helper.thread =
          std::thread(&ThreadPool::help, this, std::ref(helper), static_cast<int>(helpers_.size()));
    }
    work_ = &work;
    workers_ = workers;
    for (int i = 0; i < workers; ++i) {
      shares_[i].next = static_cast<int>(std::int64_t{count} * i / workers);
      shares_[i].end = static_cast<int>(std::int64_t{count} * (i + 1) / workers);
    }
    for (int i = 0; i < workers - 1; ++i) {
      helpers_[i].wanted = true;
      helpers_[i].called.notify_one();
    }
    take_part(0, lock);
    for (int i = 0; i < workers - 1; ++i) helpers_[i].wanted = false;
    lock.unlock();
    linger_until([this] { return busy_ == 0; });
    lock.lock();
    work_done_.wait(lock, [this] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct Helper {
    std::atomic<bool> wanted = false;
    std::condition_variable called;
    std::thread thread;
  };
  struct alignas(64) Share {
    std::atomic<int> next = 0;
    int end = 0;
  };

  void help(Helper& self, int worker) {
    const auto wanted = [&] { return self.wanted || ending_; };
    for (;;) {
      linger_until(wanted);
      std::unique_lock lock(state_);
      self.called.wait(lock, wanted);
      if (ending_) return;
      self.wanted = false;
      take_part(worker, lock);
    }
  }

  // A worker takes its own range of indices first, whose data is still in its cache from the last loop, and
  // then what is left of the others' ranges.
  void take_part(int worker, std::unique_lock<std::mutex>& lock) {
    ++busy_;
    lock.unlock();
    std::exception_ptr failure;
    in_pool = true;
    try {
      for (int i = 0; i < workers_; ++i) {
        Share& share = shares_[(worker + i) % workers_];
        for (int index = share.next++; index < share.end; index = share.next++) (*work_)(worker, index);
      }
    } catch (...) {
      failure = std::current_exception();
      for (int i = 0; i < workers_; ++i) shares_[i].next = shares_[i].end;
    }
    in_pool = false;
    lock.lock();
    if (failure) failure_ = failure;
    if (--busy_ == 0) work_done_.notify_one();
  }

  std::mutex caller_, state_;
  std::condition_variable work_done_;
  const SharedWork* work_ = nullptr;
  int workers_ = 0;
  std::vector<Share> shares_ = std::vector<Share>(most_workers());
  std::atomic<int> busy_ = 0;
  std::atomic<bool> ending_ = false;
  std::exception_ptr failure_;
  std::deque<Helper> helpers_;
};

std::shared_ptr<ThreadPool> shared_thread_pool() {
  // Never destroyed, since another thread may ask while the program exits.
  static auto* const registry = new std::pair<std::mutex, std::weak_ptr<ThreadPool>>;
  auto& [asking, known] = *registry;
  const std::scoped_lock lock(asking);
  std::shared_ptr<ThreadPool> pool = known.lock();
  if (!pool) known = pool = std::make_shared<ThreadPool>();
  return pool;
}

int most_workers() {
  static const int count = usable_processors();
  return count;
}

void share_out(int workers, int count, const SharedWork& work) {
  workers = std::min({workers, count, most_workers()});
  if (workers <= 1 || in_pool) {
    for (int index = 0; index < count; ++index) work(0, index);
    return;
  }
  shared_thread_pool()->run(workers, count, work);
}

void parallel_for(int count, const std::function<void(int)>& work) {
  share_out(threads_for_host, count, [&](int, int index) { work(index); });
}

void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  parallel_for(static_cast<int>((bytes + bytes_per_task - 1) / bytes_per_task), [&](int task) {
    const std::size_t first = task * bytes_per_task;
    std::memcpy(to + first, from + first, std::min(bytes_per_task, bytes - first));
  });
}

void copy_rows(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch,
               std::size_t row_bytes, int rows, int threads) {
  const int rows_per_task = static_cast<int>(std::max<std::size_t>(1, bytes_per_task / row_bytes));
  share_out(threads, (rows + rows_per_task - 1) / rows_per_task, [&](int, int task) {
    for (int row = task * rows_per_task; row < std::min(rows, (task + 1) * rows_per_task); ++row)
      std::memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
  });
}

}  // namespace correlate
