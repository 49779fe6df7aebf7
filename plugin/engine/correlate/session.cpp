#include "correlate/session.h"

#include <utility>

#include "correlate/gauge.h"
#include "geometry/fft_lengths.h"
#include "platform/host_memory.h"

namespace correlate {
namespace {

// With a layer's pixels and a band of the map, a device then holds under 512 MB.
constexpr std::size_t usual_memory = 256 * mebibyte;

template <typename Number, typename Convert>
device::Buffer twiddle_buffer(device::Backend& backend, const std::vector<std::complex<double>>& twiddles,
                              const Convert& convert) {
  std::vector<Number> numbers;
  for (const std::complex<double> twiddle : twiddles)
    numbers.insert(numbers.end(), {convert(twiddle.real()), convert(twiddle.imag())});
  device::Buffer buffer = backend.allocate(numbers.size() * sizeof(Number));
  backend.run({device::upload_of(buffer, std::move(numbers))}, {}, {});
  return buffer;
}

}  // namespace

Session::Session(device::Device device, const device::Cache& cache, const Control& control)
    : memory(std::min(usual_memory, device.memory / 4)),
      most_memory(device.memory / 2),
      device_(std::move(device)),
      backend_(device_.open(device_, cache, control)) {
  if (device_.zero_copy) {
    most_memory = std::min(most_memory, available_host_memory().value_or(12 * usual_memory) / 3);
    memory = std::min(memory, most_memory);
  }
}

device::Kernel Session::kernel(const std::string& name, Precision precision, const Control& control) {
  const std::pair key(name, precision);
  if (!kernels_.contains(key)) kernels_.emplace(key, backend_->kernel(name, precision, control));
  return kernels_.at(key);
}

void Session::run(const device::Schedule& schedule, const Control& control, Span span) {
  busy_since_ = std::chrono::steady_clock::now();
  const auto stop_timing = [](Session* self) {
    self->busy_ += std::chrono::steady_clock::now() - *std::exchange(self->busy_since_, {});
  };
  const std::unique_ptr<Session, decltype(stop_timing)> timing(this, stop_timing);
  backend_->run(schedule, control, span);
}

double Session::busy_seconds() const {
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(busy_ + (now - busy_since_.value_or(now))).count();
}

TilingLimits Session::limits(Precision precision) const {
  TilingLimits limits;
  limits.lanes = device_.lanes;
  limits.workers = device_.compute_units;
  limits.real_size = precision == Precision::precise ? sizeof(double) : sizeof(float);
  // More local memory per work-group would leave too few groups on a compute unit. Reductions
  // need a little.
  constexpr std::size_t most_local = 45 * std::size_t{1024}, reserved = 2048;
  const std::size_t local = std::clamp(device_.local_memory, 2 * reserved, most_local) - reserved;
  // The transforms leave a gap after every eight.
  limits.local_elements = static_cast<int>(local / (2 * limits.real_size)) / 9 * 8;
  limits.memory = memory;
  limits.most_memory = std::max(memory, most_memory);
  limits.largest_buffer = device_.largest_buffer;
  limits.transform = transform;
  return limits;
}

Tiling Session::plan(const TilingProblem& problem) {
  for (const auto& [known, tiling] : plans_)
    if (known == problem) return tiling;
  constexpr std::size_t most_plans = 32;
  if (plans_.size() == most_plans) plans_.pop_back();
  return plans_.emplace_front(problem, plan_tiles(problem)).second;
}

device::Launch Session::launch(const device::Kernel& kernel, int wanted, int units, double unit_cost) const {
  if (device_.lanes) return {{kernel, units, unit_cost, 1, lane_workers()}};
  return {{kernel, units, unit_cost, kernel.group_size(wanted), units}};
}

void Session::reserve(const std::map<Slot, std::size_t>& sizes) {
  std::size_t needed = 0, kept = 0;
  for (const auto& [slot, bytes] : sizes) {
    needed += bytes;
    kept += bytes - std::min(bytes, slots_[slot].size());
  }
  for (const auto& [slot, buffer] : slots_) kept += buffer.size();
  // Allocating is slow, so only those with the most to spare are given up.
  const auto spare = [&](const auto& entry) {
    const auto& [slot, buffer] = entry;
    return buffer.size() - std::min(buffer.size(), sizes.contains(slot) ? sizes.at(slot) : 0);
  };
  while (kept > std::max(memory, needed) + 16 * mebibyte) {
    auto& roomiest = *std::ranges::max_element(slots_, {}, spare);
    kept -= spare(roomiest);
    roomiest.second.release();
  }
  for (const auto& [slot, bytes] : sizes) {
    if (slots_[slot].reserve(*backend_, bytes)) continue;
    if (slot >= Slot::pattern_planes && slot <= Slot::pattern_tables) held_pattern.clear();
    if (slot == Slot::scene_spectra) held_scene.clear();
  }
}

const device::Buffer& Session::twiddles(int length, Precision precision) {
  device::Buffer& buffer = twiddles_[{length, precision}];
  if (buffer) return buffer;
  const std::vector<std::complex<double>> table = fft_twiddles(length, device_.lanes);
  if (precision == Precision::fast)
    return buffer = twiddle_buffer<float>(*backend_, table, [](double x) { return static_cast<float>(x); });
  if (device_.doubles) return buffer = twiddle_buffer<double>(*backend_, table, [](double x) { return x; });
  return buffer = twiddle_buffer<records::Pair>(*backend_, table, to_pair);
}

void Session::release_buffers() {
  slots_.clear();
  held_pattern = held_scene = "";
}

bool Session::shrink() {
  constexpr std::size_t least_memory = 2 * mebibyte;
  std::size_t held = 0;
  for (const auto& [slot, buffer] : slots_) held += buffer.size();
  release_buffers();
  if (most_memory > memory && held > memory) {
    most_memory = std::min(most_memory, held) / 2;
  } else {
    most_memory = memory /= 2;
  }
  return memory >= least_memory;
}

}  // namespace correlate
