#include "device/opencl/queue.h"

#include <thread>
#include <utility>

#include "core/parallel.h"

namespace correlate::opencl {
namespace {

constexpr std::size_t stage_bytes = 8 * mebibyte;

// 0 where the runtime does not time its commands.
double device_seconds(const cl::Event& event) {
  cl_ulong start = 0, end = 0;
  const bool timed =
      clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr) ==
          CL_SUCCESS &&
      clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) == CL_SUCCESS;
  // Some runtimes count 1, 2, 3 instead of nanoseconds.
  return timed && end > start + 10 ? 1e-9 * static_cast<double>(end - start) : 0;
}

bool has_ended(const cl::Event& event) {
  const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "a command on the device");
  return status == CL_COMPLETE;
}

// Blocking calls make some drivers spin on a core, so this polls: often near the expected end, and
// seldom while that is far off or long past. Waking up to `slack` late costs nothing.
void wait_for(const cl::Event& event, std::chrono::steady_clock::time_point expected,
              std::chrono::duration<double> slack = {}) {
  using namespace std::chrono_literals;
  using Seconds = std::chrono::duration<double>;
  while (!has_ended(event)) {
    const Seconds distance = std::chrono::abs(expected - std::chrono::steady_clock::now());
    std::this_thread::sleep_for(std::max(std::clamp<Seconds>(distance / 4, 20us, 2ms), slack));
  }
  // Reading the status does not synchronise memory: only this wait makes the command's results visible to the
  // host.
  event.wait();
}

std::function<double(std::chrono::steady_clock::time_point, std::chrono::duration<double>)> completion_of(
    cl::Event event) {
  return [event = std::move(event)](auto expected, auto slack) {
    wait_for(event, expected, slack);
    return device_seconds(event);
  };
}

}  // namespace

Queue::Queue(const cl::Context& context, const cl::Device& handle, const Device& device,
             const Slicing& slicing, const std::vector<NamedKernel>& kernels)
    : SliceRunner(device, slicing, 2),
      context_(context),
      queue_(context, handle, CL_QUEUE_PROFILING_ENABLE),
      kernels_(kernels) {
  if (!staged()) return;
  uploads_ = cl::CommandQueue(context, handle, CL_QUEUE_PROFILING_ENABLE);
  downloads_ = cl::CommandQueue(context, handle, CL_QUEUE_PROFILING_ENABLE);
}

void Queue::free_stages() noexcept {
  for (const Stage& stage : stages_)
    if (stage.memory != nullptr)
      clEnqueueUnmapMemObject(queue_(), stage.buffer(), stage.memory, 0, nullptr, nullptr);
  clFinish(queue_());
  // Unlike assignment, destruction does not throw.
  for (Stage& stage : stages_) {
    const cl::Buffer freed(std::move(stage.buffer));
    stage.memory = nullptr;
  }
}

void Queue::note_pinned(const std::byte* first, std::size_t bytes, const Buffer& pin) {
  std::erase_if(pinned_, [](const Pinned& range) { return range.pin.expired(); });
  pinned_.push_back({first, first + bytes, pin});
}

cl::Event Queue::in_order(const auto& command) {
  cl::Event event;
  command(queue_, &awaited_, &event);
  awaited_.clear();
  return last_ = event;
}

// Enqueues `command` on a side queue. The main one is flushed first, since OpenCL lets a queue wait for
// another's event only once that has been submitted.
cl::Event Queue::beside(cl::CommandQueue& side, const cl::Event& after, const auto& command) {
  queue_.flush();
  const std::vector<cl::Event> awaited(after() != nullptr ? 1 : 0, after);
  cl::Event event;
  command(side, &awaited, &event);
  side.flush();
  return event;
}

Queue::Completion Queue::launch(const Launch& launch, int first, int count) {
  cl::Event event;
  enqueue_kernel(launch, first, count, &event);
  return completion_of(last_ = event);
}

void Queue::launch_unwatched(const Launch& launch, int first, int count) {
  enqueue_kernel(launch, first, count, nullptr);
}

void Queue::enqueue_kernel(const Launch& launch, int first, int count, cl::Event* event) {
  cl::Kernel kernel = kernels_.at(launch.kernel.number).handle;
  kernel.setArg(0, launch.first_unit + first);
  kernel.setArg(1, launch.first_unit + first + count);
  // The others stay set for the rest of the launch.
  for (cl_uint i = 0; first == 0 && i < launch.arguments.size(); ++i) {
    const auto* value = &launch.arguments[i].value;
    if (const auto* buffer = std::get_if<Buffer>(value)) kernel.setArg(i + 2, handle_of(*buffer));
    if (const auto* local = std::get_if<LocalMemory>(value)) kernel.setArg(i + 2, local->bytes, nullptr);
    if (const auto* bytes = std::get_if<Argument::Bytes>(value))
      kernel.setArg(i + 2, bytes->size(), bytes->data());
  }
  const std::size_t size = launch.group_size, groups = std::min(count, launch.most_groups);
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, groups * size, size, &awaited_, event);
  awaited_.clear();
}

int Queue::rows_at_once(const Transfer& transfer, const std::byte* memory) const {
  const bool pinned = std::ranges::any_of(pinned_, [&](const Pinned& range) {
    return !range.pin.expired() && !std::less()(memory, range.first) && std::less()(memory, range.end);
  });
  const bool worthwhile = staged() && !pinned && transfer.row_bytes * transfer.rows > mebibyte / 4;
  return worthwhile ? static_cast<int>(stage_bytes / transfer.row_bytes) : 0;
}

Queue::Completion Queue::upload(const Upload& upload, int first, int count) {
  const std::size_t row = upload.row_bytes, rows = count, top = upload.first_row + first;
  std::size_t pitch = upload.pitch;
  const std::byte* from = upload.from.get() + first * pitch;
  Stage* stage = rows_at_once(upload, from) > 0 ? &next_stage() : nullptr;
  if (stage != nullptr) {
    copy_rows(stage->memory, row, from, pitch, row, count, threads_for_bus);
    from = stage->memory;
    pitch = row;
  }
  const cl::Buffer& to = handle_of(upload.buffer);
  const auto write = [&](const cl::CommandQueue& queue, const auto* after, cl::Event* event) {
    pitch == row ? queue.enqueueWriteBuffer(to, CL_FALSE, top * row, rows * row, from, after, event)
                 : queue.enqueueWriteBufferRect(to, CL_FALSE, {0, top, 0}, {0, 0, 0}, {row, rows, 1}, row, 0,
                                                pitch, 0, from, after, event);
  };
  // A concurrent upload waits for the last ordinary one, which in turn has waited for the kernels that read
  // the buffer.
  const cl::Event event = upload.concurrent && staged()
                              ? awaited_.emplace_back(beside(uploads_, last_ordered_upload_, write))
                              : last_ordered_upload_ = in_order(write);
  if (stage != nullptr) {
    stage->in_use = event;
    queue_.flush();
  }
  return completion_of(event);
}

Queue::Completion Queue::download(const Download& download, int first, int count) {
  const std::size_t row = download.row_bytes, rows = count, top = download.first_row + first;
  std::size_t pitch = download.pitch;
  std::byte* to = download.to.get() + first * pitch;
  Stage* stage = rows_at_once(download, to) > 0 ? &next_stage() : nullptr;
  if (stage != nullptr) {
    stage->deliver = [=, from = stage->memory] {
      copy_rows(to, pitch, from, row, row, count, threads_for_bus);
    };
    to = stage->memory;
    pitch = row;
  }
  const cl::Buffer& from = handle_of(download.buffer);
  const auto read = [&](const cl::CommandQueue& queue, const auto* after, cl::Event* event) {
    pitch == row ? queue.enqueueReadBuffer(from, CL_FALSE, top * row, rows * row, to, after, event)
                 : queue.enqueueReadBufferRect(from, CL_FALSE, {0, top, 0}, {0, 0, 0}, {row, rows, 1}, row, 0,
                                               pitch, 0, to, after, event);
  };
  const cl::Event event =
      download.concurrent && staged() && awaited_.empty() ? beside(downloads_, last_, read) : in_order(read);
  if (stage != nullptr) {
    stage->in_use = event;
    queue_.flush();
  }
  return completion_of(event);
}

Queue::Completion Queue::clear(const Buffer& buffer, std::size_t first, std::size_t count) {
  return completion_of(in_order([&](const cl::CommandQueue& queue, const auto* after, cl::Event* event) {
    queue.enqueueFillBuffer(handle_of(buffer), cl_uint{0}, first, count, after, event);
  }));
}

Queue::Completion Queue::reveal(const Reveal& reveal) {
  const cl::Buffer& buffer = handle_of(reveal.buffer);
  cl::Event event;
  queue_.enqueueUnmapMemObject(
      buffer, queue_.enqueueMapBuffer(buffer, CL_FALSE, CL_MAP_READ, reveal.offset, reveal.bytes), nullptr,
      &event);
  return completion_of(event);
}

Queue::Stage& Queue::next_stage() {
  Stage& stage = stages_[stages_used_++ % stages_.size()];
  if (stage.memory == nullptr) {
    stage.buffer = cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, stage_bytes);
    stage.memory = static_cast<std::byte*>(
        queue_.enqueueMapBuffer(stage.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, stage_bytes));
  }
  release(stage);
  return stage;
}

void Queue::release(Stage& stage) {
  if (stage.in_use() != nullptr) wait_for(std::exchange(stage.in_use, {}), Clock::now());
  if (stage.deliver) std::exchange(stage.deliver, nullptr)();
}

void Queue::finish() {
  awaited_.clear();
  last_ = last_ordered_upload_ = {};
  for (std::size_t i = 0; i < stages_.size(); ++i) release(stages_[(stages_used_ + i) % stages_.size()]);
}

void Queue::abandon() noexcept {
  for (const cl::CommandQueue* queue : {&uploads_, &queue_, &downloads_})
    if ((*queue)() != nullptr) clFinish((*queue)());
  // Unlike assignment, destruction does not throw.
  const auto drop = [](cl::Event& event) { const cl::Event dropped(std::move(event)); };
  awaited_.clear();
  drop(last_);
  drop(last_ordered_upload_);
  for (Stage& stage : stages_) {
    drop(stage.in_use);
    stage.deliver = nullptr;
  }
}

}  // namespace correlate::opencl
