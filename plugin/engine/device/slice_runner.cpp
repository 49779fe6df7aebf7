#include "device/slice_runner.h"

#include <utility>

namespace correlate::device {
namespace {

constexpr std::size_t clear_unit = mebibyte;
// What a byte on the bus costs, next to kernels that a GPU runs hundreds of times faster than a CPU core.
constexpr double staged_byte_cost = 4, local_byte_cost = 0.1;
// A command that has never been timed starts with this much work.
constexpr double first_cost = 1e6;

}  // namespace

void SliceRunner::run(const Schedule& schedule, const Control& control, Span span) {
  control_ = &control;
  span_ = span;
  total_cost_ = done_cost_ = 0;
  std::vector<Work> works;
  for (const Launch* previous = nullptr; const Step& step : schedule) {
    const Launch* before = std::exchange(previous, std::get_if<Launch>(&step));
    if (before != nullptr && previous != nullptr && previous->units > 0) works.back().followed = before;
    const Work& work = works.emplace_back(std::visit([this](const auto& one) { return work_of(one); }, step));
    total_cost_ += work.units * work.unit_cost;
  }
  try {
    for (const Work& work : works) feed(work);
    close_slice();
    finish();
    while (!in_flight_.empty()) retire_oldest();
  } catch (...) {
    // Commands in flight still use memory that the caller is about to free.
    abandon();
    open_ = {};
    in_flight_.clear();
    for (auto& [key, pace] : paces_) pace.pending = false;
    throw;
  }
}

SliceRunner::Work SliceRunner::work_of(const Launch& step) {
  return {pace_of(name_of(step.kernel), step.kernel.number, step.variant),
          step.units,
          step.unit_cost,
          compute_units_,
          step.units,
          std::bind_front(&SliceRunner::launch, this, std::cref(step))};
}

SliceRunner::Work SliceRunner::work_of(const Upload& step) {
  return rows_of(step, step.from.get(), "upload",
                 std::bind_front(&SliceRunner::upload, this, std::cref(step)));
}

SliceRunner::Work SliceRunner::work_of(const Download& step) {
  return rows_of(step, step.to.get(), "download",
                 std::bind_front(&SliceRunner::download, this, std::cref(step)));
}

SliceRunner::Work SliceRunner::rows_of(const Transfer& transfer, const std::byte* memory, const char* name,
                                       std::function<Completion(int, int)> enqueue) {
  const int rows = rows_at_once(transfer, memory);
  return {pace_of(name),
          transfer.rows,
          static_cast<double>(transfer.row_bytes) * (staged_ ? staged_byte_cost : local_byte_cost),
          std::max(rows, 1),
          rows > 0 ? rows : transfer.rows,
          std::move(enqueue)};
}

SliceRunner::Work SliceRunner::work_of(const Clear& step) {
  const auto units = static_cast<int>((step.bytes + clear_unit - 1) / clear_unit);
  return {pace_of("clear"),
          units,
          local_byte_cost * static_cast<double>(std::min(step.bytes, clear_unit)),
          1,
          units,
          [this, &step](int first, int count) {
            const std::size_t offset = first * clear_unit;
            return clear(step.buffer, offset, std::min(count * clear_unit, step.bytes - offset));
          }};
}

SliceRunner::Work SliceRunner::work_of(const Reveal& step) {
  return {pace_of("reveal"), 1, 1, 1, 1, [this, &step](int, int) { return reveal(step); }};
}

SliceRunner::Pace& SliceRunner::pace_of(const std::string& name, int kernel, int variant) {
  Pace& pace = paces_[{name, kernel, variant}];
  pace.name = name;
  return pace;
}

void SliceRunner::feed(const Work& work) {
  Pace& pace = work.pace;
  const double unit_cost = work.unit_cost;
  const double slice_seconds = slicing_.seconds;
  for (int first = 0; first < work.units;) {
    if (pace.pending) {
      close_slice();
      while (!in_flight_.empty()) retire_oldest();
    }
    const int left = std::min(work.units - first, work.most);
    // Cutting a command costs more than ending a slice early.
    if (open_.expected_seconds > slice_seconds / 2 &&
        open_.expected_seconds + left * unit_cost * pace.rate() > slice_seconds)
      close_slice();
    if (open_.commands.empty()) {
      while (in_flight_.size() >= depth_) retire_oldest();
      control_->check();
      open_.began = Clock::now();
    }

    pace.pending = pace.measurements == 0;
    // If even the smallest launch takes longer than a slice, as on an emulated GPU, smaller ones would only
    // add overhead.
    const double seconds = std::max(slice_seconds - open_.expected_seconds,
                                    pace.quickest > slice_seconds ? 3 * pace.quickest : 0);
    const double room = pace.pending ? first_cost : seconds / pace.rate();
    const int count =
        static_cast<int>(std::clamp<double>(room / unit_cost, std::min(work.least, left), left));
    enqueue(work, first, count);
    first += count;
    if (open_.expected_seconds >= slice_seconds) close_slice();
  }
}

// Timing a kernel keeps a GPU idle for some microseconds, so brief ones are timed only now and then.
void SliceRunner::enqueue(const Work& work, int first, int count) {
  constexpr int most_unwatched = 7, brief_per_slice = 32;
  Pace& pace = work.pace;
  const double cost = count * work.unit_cost, seconds = cost * pace.rate();
  if (staged_ && work.followed != nullptr && !open_.commands.empty() && !slicing_.observer &&
      pace.measurements >= 2 && pace.unwatched < most_unwatched &&
      seconds * brief_per_slice < slicing_.seconds) {
    ++pace.unwatched;
    launch_unwatched(*work.followed, first, count);
  } else {
    pace.unwatched = 0;
    open_.commands.push_back({work.enqueue(first, count), &pace, cost});
  }
  open_.cost += cost;
  open_.expected_seconds += seconds;
}

void SliceRunner::close_slice() {
  if (open_.commands.empty()) return;
  flush();
  in_flight_.push_back(std::exchange(open_, {}));
}

void SliceRunner::retire_oldest() {
  Slice& slice = in_flight_.front();
  const Clock::time_point began = std::max(slice.began, last_retired_);
  const auto expected = began + std::chrono::duration_cast<Clock::duration>(Seconds(slice.expected_seconds));
  // Asking for a command's times is slow enough to be worth doing while the later ones run.
  std::vector<double> times;
  times.reserve(slice.commands.size());
  // The next slice's forecast may be minutes if a timing included the driver's compilation, so the sleep is
  // capped.
  const Seconds slack(
      in_flight_.size() > 1 ? std::min(in_flight_.back().expected_seconds, slicing_.seconds) / 2 : 0);
  for (Command& command : slice.commands)
    times.push_back(std::exchange(command.completion, nullptr)(expected, slack));
  last_retired_ = Clock::now();

  SliceRecord record;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const auto& [completion, pace, cost] = slice.commands[i];
    const double seconds =
        times[i] > 0 ? times[i] : Seconds(last_retired_ - began).count() * cost / slice.cost;
    pace->quickest = pace->measurements == 0 ? seconds : std::min(pace->quickest, seconds);
    // The first measurement may include the driver's last compilation, so the second replaces it.
    const bool early = pace->measurements++ < 2;
    // The weight of this timing in the running mean. A small, brief command's time is mostly latency, which
    // says little about a large one's.
    const double say = early || seconds > slicing_.seconds / 8 ? 1 : std::min(4 * cost / pace->cost, 1.0);
    const double memory = early ? 0 : 1 - say / 2;
    pace->seconds = pace->seconds * memory + say * std::max(seconds, 1e-7);
    pace->cost = pace->cost * memory + say * cost;
    pace->pending = false;
    record.seconds += seconds;
    if (slicing_.observer) record.parts.emplace_back(pace->name, seconds);
  }
  done_cost_ += slice.cost;
  in_flight_.pop_front();
  if (slicing_.observer) slicing_.observer(record);
  control_->tell(Phase::correlating, span_.at(done_cost_ < total_cost_ ? done_cost_ / total_cost_ : 1));
}

}  // namespace correlate::device
