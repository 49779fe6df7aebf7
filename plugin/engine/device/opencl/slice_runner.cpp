#include "device/opencl/slice_runner.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/parallel.h"
#include "platform/host_memory.h"

namespace correlate::opencl {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t stage_bytes = 8 * mebibyte;
constexpr std::size_t clear_unit = mebibyte;
// What a byte on the bus costs, next to kernels that a GPU runs hundreds of times faster than a CPU core.
constexpr double staged_byte_cost = 4, local_byte_cost = 0.1;
// A command that has never been timed starts with this much work.
constexpr double first_cost = 1e6;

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
void wait_for(const cl::Event& event, std::chrono::steady_clock::time_point expected, Seconds slack = {}) {
  using namespace std::chrono_literals;
  while (!has_ended(event)) {
    const Seconds distance = std::chrono::abs(expected - std::chrono::steady_clock::now());
    std::this_thread::sleep_for(std::max(std::clamp<Seconds>(distance / 4, 20us, 2ms), slack));
  }
}

double row_cost(const Transfer& transfer, bool staged) {
  return static_cast<double>(transfer.row_bytes) * (staged ? staged_byte_cost : local_byte_cost);
}

int clear_units(const Clear& clear) {
  return static_cast<int>((clear.bytes + clear_unit - 1) / clear_unit);
}
double clear_cost(const Clear& clear) {
  return local_byte_cost * static_cast<double>(std::min(clear.bytes, clear_unit));
}

}  // namespace

SliceRunner::SliceRunner(const cl::Context& context, const Device& device)
    : slice_seconds(device.kind == DeviceKind::cpu ? 0.04 : 0.009),
      context_(context),
      queue_(context, device.handle, CL_QUEUE_PROFILING_ENABLE),
      compute_units_(device.compute_units),
      staged_(!device.zero_copy) {}

SliceRunner::~SliceRunner() {
  for (const Stage& stage : stages_)
    if (stage.memory != nullptr)
      clEnqueueUnmapMemObject(queue_(), stage.buffer(), stage.memory, 0, nullptr, nullptr);
  clFinish(queue_());
}

void SliceRunner::run(const Schedule& schedule, const Control& control, Span span) {
  control_ = &control;
  span_ = span;
  total_cost_ = done_cost_ = 0;
  for (const Step& step : schedule) {
    if (const auto* launch = std::get_if<Launch>(&step)) total_cost_ += launch->units * launch->unit_cost;
    if (const auto* upload = std::get_if<Upload>(&step))
      total_cost_ += upload->rows * row_cost(*upload, staged_);
    if (const auto* download = std::get_if<Download>(&step))
      total_cost_ += download->rows * row_cost(*download, staged_);
    if (const auto* clear = std::get_if<Clear>(&step))
      total_cost_ += clear_units(*clear) * clear_cost(*clear);
  }
  try {
    for (const Step& step : schedule) std::visit([this](const auto& work) { submit(work); }, step);
    close_slice();
    for (std::size_t i = 0; i < stages_.size(); ++i) release(stages_[(stages_used_ + i) % stages_.size()]);
    while (!in_flight_.empty()) retire_oldest();
  } catch (...) {
    abandon();
    throw;
  }
}

void SliceRunner::submit(const Launch& launch) {
  cl::Kernel kernel = launch.kernel->handle;
  for (cl_uint i = 0; i < launch.arguments.size(); ++i) launch.arguments[i].set(kernel, i + 2);
  Pace& pace = pace_of(launch.kernel->name, launch.kernel, launch.variant);
  feed(pace, launch.units, launch.unit_cost, compute_units_, launch.units, [&](int first, int count) {
    kernel.setArg(0, first);
    kernel.setArg(1, first + count);
    const std::size_t size = launch.group_size, groups = std::min(count, launch.most_groups);
    cl::Event event;
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, groups * size, size, nullptr, &event);
    return event;
  });
}

int SliceRunner::rows_per_stage(const Transfer& transfer) const {
  const bool worthwhile = staged_ && transfer.row_bytes * transfer.rows > mebibyte / 4;
  return worthwhile ? static_cast<int>(stage_bytes / transfer.row_bytes) : 0;
}

void SliceRunner::submit(const Upload& upload) {
  const std::size_t row = upload.row_bytes;
  const int staged_rows = rows_per_stage(upload);
  const int most = staged_rows > 0 ? staged_rows : upload.rows;
  feed(pace_of("upload"), upload.rows, row_cost(upload, staged_), std::max(staged_rows, 1), most,
       [&](int first, int count) {
         const std::byte* from = upload.from.get() + first * upload.pitch;
         cl::Event event;
         if (staged_rows == 0) {
           queue_.enqueueWriteBufferRect(upload.buffer, CL_FALSE, {0, static_cast<std::size_t>(first), 0},
                                         {0, 0, 0}, {row, static_cast<std::size_t>(count), 1}, row, 0,
                                         upload.pitch, 0, from, nullptr, &event);
           return event;
         }
         Stage& stage = next_stage();
         copy_rows(stage.memory, row, from, upload.pitch, row, count);
         queue_.enqueueWriteBuffer(upload.buffer, CL_FALSE, first * row, count * row, stage.memory, nullptr,
                                   &stage.in_use);
         queue_.flush();
         return stage.in_use;
       });
}

void SliceRunner::submit(const Download& download) {
  const std::size_t row = download.row_bytes, pitch = download.pitch;
  const int staged_rows = rows_per_stage(download);
  const int most = staged_rows > 0 ? staged_rows : download.rows;
  feed(pace_of("download"), download.rows, row_cost(download, staged_), std::max(staged_rows, 1), most,
       [&](int first, int count) {
         std::byte* to = download.to + first * pitch;
         cl::Event event;
         if (staged_rows == 0) {
           queue_.enqueueReadBufferRect(download.buffer, CL_FALSE, {0, static_cast<std::size_t>(first), 0},
                                        {0, 0, 0}, {row, static_cast<std::size_t>(count), 1}, row, 0, pitch,
                                        0, to, nullptr, &event);
           return event;
         }
         Stage& stage = next_stage();
         queue_.enqueueReadBuffer(download.buffer, CL_FALSE, first * row, count * row, stage.memory, nullptr,
                                  &stage.in_use);
         stage.deliver = [=, from = stage.memory] { copy_rows(to, pitch, from, row, row, count); };
         queue_.flush();
         return stage.in_use;
       });
}

void SliceRunner::submit(const Clear& clear) {
  const int units = clear_units(clear);
  feed(pace_of("clear"), units, clear_cost(clear), 1, units, [&](int first, int count) {
    const std::size_t offset = first * clear_unit;
    cl::Event event;
    queue_.enqueueFillBuffer(clear.buffer, cl_uint{0}, offset,
                             std::min(count * clear_unit, clear.bytes - offset), nullptr, &event);
    return event;
  });
}

void SliceRunner::submit(const Reveal& reveal) {
  feed(pace_of("reveal"), 1, 1, 1, 1, [&](int, int) {
    cl::Event event;
    queue_.enqueueUnmapMemObject(
        reveal.buffer,
        queue_.enqueueMapBuffer(reveal.buffer, CL_FALSE, CL_MAP_READ, reveal.offset, reveal.bytes), nullptr,
        &event);
    return event;
  });
}

SliceRunner::Pace& SliceRunner::pace_of(const std::string& name, const void* kind, int variant) {
  Pace& pace = paces_[{name, kind, variant}];
  pace.name = name;
  return pace;
}

void SliceRunner::feed(Pace& pace, int units, double unit_cost, int least, int most,
                       const std::function<cl::Event(int, int)>& enqueue) {
  for (int first = 0; first < units;) {
    if (pace.pending) {
      close_slice();
      while (!in_flight_.empty()) retire_oldest();
    }
    const int left = std::min(units - first, most);
    // Cutting a command costs more than ending a slice early.
    if (open_.expected_seconds > slice_seconds / 2 &&
        open_.expected_seconds + left * unit_cost * pace.rate() > slice_seconds)
      close_slice();
    if (open_.commands.empty()) {
      while (in_flight_.size() >= 2) retire_oldest();
      control_->check();
      open_.began = Clock::now();
    }

    pace.pending = pace.measurements == 0;
    // Where a launch alone outlasts a slice, as on an emulated GPU, cutting finer only multiplies that.
    const double seconds = std::max(slice_seconds - open_.expected_seconds,
                                    pace.quickest > slice_seconds ? 3 * pace.quickest : 0);
    const double room = pace.pending ? first_cost : seconds / pace.rate();
    const int count = static_cast<int>(std::clamp<double>(room / unit_cost, std::min(least, left), left));
    open_.commands.push_back({enqueue(first, count), &pace, count * unit_cost});
    open_.cost += count * unit_cost;
    open_.expected_seconds += count * unit_cost * pace.rate();
    first += count;
    if (open_.expected_seconds >= slice_seconds) close_slice();
  }
}

void SliceRunner::close_slice() {
  if (open_.commands.empty()) return;
  queue_.flush();
  in_flight_.push_back(std::exchange(open_, {}));
}

void SliceRunner::retire_oldest() {
  Slice& slice = in_flight_.front();
  const Clock::time_point began = std::max(slice.began, last_retired_);
  const auto expected = began + std::chrono::duration_cast<Clock::duration>(Seconds(slice.expected_seconds));
  // Asking for a command's times is slow enough to be worth doing while the later ones run.
  std::vector<double> times;
  for (Command& command : slice.commands) {
    wait_for(command.event, expected,
             Seconds(in_flight_.size() > 1 ? in_flight_.back().expected_seconds / 2 : 0));
    times.push_back(device_seconds(std::exchange(command.event, {})));
  }
  last_retired_ = Clock::now();

  SliceRecord record;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const auto& [event, pace, cost] = slice.commands[i];
    const double seconds =
        times[i] > 0 ? times[i] : Seconds(last_retired_ - began).count() * cost / slice.cost;
    pace->quickest = pace->measurements == 0 ? seconds : std::min(pace->quickest, seconds);
    // The first measurement may include the driver's last compilation, so the second replaces it.
    const double memory = pace->measurements++ < 2 ? 0 : 0.5;
    pace->seconds = pace->seconds * memory + std::max(seconds, 1e-7);
    pace->cost = pace->cost * memory + cost;
    pace->pending = false;
    record.seconds += seconds;
    if (observer) record.parts.emplace_back(pace->name, seconds);
  }
  done_cost_ += slice.cost;
  in_flight_.pop_front();
  if (observer) observer(record);
  control_->tell(Phase::correlating, span_.at(done_cost_ < total_cost_ ? done_cost_ / total_cost_ : 1));
}

SliceRunner::Stage& SliceRunner::next_stage() {
  Stage& stage = stages_[stages_used_++ % stages_.size()];
  if (stage.memory == nullptr) {
    stage.buffer = cl::Buffer(context_, CL_MEM_ALLOC_HOST_PTR, stage_bytes);
    stage.memory = static_cast<std::byte*>(
        queue_.enqueueMapBuffer(stage.buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, stage_bytes));
  }
  release(stage);
  return stage;
}

void SliceRunner::release(Stage& stage) {
  if (stage.in_use() != nullptr) wait_for(std::exchange(stage.in_use, {}), Clock::now());
  if (stage.deliver) std::exchange(stage.deliver, nullptr)();
}

// Commands in flight still use memory that the caller is about to free.
void SliceRunner::abandon() noexcept {
  clFinish(queue_());
  open_ = {};
  in_flight_.clear();
  for (Stage& stage : stages_) {
    if (stage.in_use() != nullptr) clReleaseEvent(std::exchange(stage.in_use(), nullptr));
    stage.deliver = nullptr;
  }
  for (auto& [key, pace] : paces_) pace.pending = false;
}

}  // namespace correlate::opencl
