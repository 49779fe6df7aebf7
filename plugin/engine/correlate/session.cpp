#include "correlate/session.h"

#include <utility>

#include "correlate/gauge.h"
#include "correlate/kernel_source.h"
#include "geometry/fft_lengths.h"
#include "platform/host_memory.h"

namespace correlate {
namespace {

// With a layer's pixels and a band of the map, a device then holds under 512 MB.
constexpr std::size_t usual_memory = 256 * mebibyte;

template <typename Number, typename Convert>
cl::Buffer twiddle_buffer(const cl::Context& context, int length, const Convert& convert) {
  std::vector<Number> numbers;
  for (const std::complex<double> twiddle : fft_twiddles(length))
    numbers.insert(numbers.end(), {convert(twiddle.real()), convert(twiddle.imag())});
  return {context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, numbers.size() * sizeof(Number), numbers.data()};
}

}  // namespace

Session::Session(opencl::Device device, opencl::ProgramCache cache)
    : memory(std::min(usual_memory, device.memory / 4)),
      most_memory(device.memory / 2),
      device_(std::move(device)),
      cache_(std::move(cache)),
      context_(device_.handle),
      runner_(context_, device_) {
  if (const auto free = available_host_memory(); free && device_.zero_copy) {
    most_memory = std::min(most_memory, *free / 3);
    memory = std::min(memory, most_memory);
  }
}

opencl::Program& Session::program(Precision precision, const Control& control) {
  auto& program = programs_[static_cast<int>(precision)];
  if (program) return *program;
  const std::string options = std::string("-cl-std=CL1.2 -w") +
                              (device_.lanes ? " -DLANES=8" : " -DLANES=1") +
                              (device_.doubles ? " -DDOUBLES=1" : " -DDOUBLES=0") +
                              (precision == Precision::precise ? " -DPRECISE=1" : " -DPRECISE=0");
  return program.emplace(context_, device_, kernel_source(), options, cache_, control);
}

bool Session::distrust_cache() {
  bool any = false;
  for (const auto& program : programs_) {
    if (!program || !program->came_from_cache()) continue;
    program->forget_cached();
    any = true;
  }
  return any;
}

TilingLimits Session::limits(Precision precision) const {
  TilingLimits limits;
  limits.lanes = device_.lanes;
  limits.workers = device_.compute_units;
  limits.real_size = precision == Precision::precise ? sizeof(double) : sizeof(float);
  // More local memory per work-group would leave too few groups on a compute unit. A sixteenth is
  // padding, and reductions need a little.
  constexpr std::size_t most_local = 36 * std::size_t{1024}, reserved = 2048;
  const std::size_t local = std::clamp(device_.local_memory, 2 * reserved, most_local) - reserved;
  limits.local_elements = static_cast<int>(local * 16 / 17 / (2 * limits.real_size));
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

opencl::Launch Session::launch(const opencl::Kernel& kernel, int wanted, int units, double unit_cost) const {
  if (device_.lanes) return {&kernel, {}, units, unit_cost, 1, lane_workers()};
  return {&kernel, {}, units, unit_cost, kernel.group_size(wanted), units};
}

void Session::reserve(const std::map<Slot, std::size_t>& sizes) {
  std::size_t needed = 0, kept = 0;
  for (const auto& [slot, bytes] : sizes) {
    needed += bytes;
    kept += bytes - std::min(bytes, slots_[slot].size());
  }
  for (const auto& [slot, buffer] : slots_) kept += buffer.size();
  if (kept > std::max(memory, needed) + 16 * mebibyte)
    for (auto& [slot, buffer] : slots_) buffer.release();
  for (const auto& [slot, bytes] : sizes) {
    if (slots_[slot].reserve(context_, device_, bytes)) continue;
    if (slot == Slot::pattern_spectra || slot == Slot::pattern_tables) held_pattern.clear();
    if (slot == Slot::scene_spectra) held_scene.clear();
  }
}

const cl::Buffer& Session::twiddles(int length, Precision precision) {
  cl::Buffer& buffer = twiddles_[{length, precision}];
  if (buffer() != nullptr) return buffer;
  if (precision == Precision::fast)
    return buffer = twiddle_buffer<float>(context_, length, [](double x) { return static_cast<float>(x); });
  if (device_.doubles) return buffer = twiddle_buffer<double>(context_, length, [](double x) { return x; });
  return buffer = twiddle_buffer<records::Pair>(context_, length, to_pair);
}

bool Session::shrink() {
  constexpr std::size_t least_memory = 2 * mebibyte;
  std::size_t held = 0;
  for (const auto& [slot, buffer] : slots_) held += buffer.size();
  slots_.clear();
  held_pattern = held_scene = "";
  if (most_memory > memory && held > memory) {
    most_memory = std::min(most_memory, held) / 2;
  } else {
    most_memory = memory /= 2;
  }
  return memory >= least_memory;
}

}  // namespace correlate
