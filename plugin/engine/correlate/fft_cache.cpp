#include "correlate/fft_cache.h"

#include "device/conversions.h"
#include "geometry/fft_lengths.h"

namespace correlate {
namespace {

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

TilingLimits FftCache::limits(Precision precision) const {
  const device::Device& device = context_.device();
  TilingLimits limits;
  limits.lanes = device.lanes;
  limits.workers = device.compute_units;
  limits.real_size = precision == Precision::precise ? sizeof(double) : sizeof(float);
  // More local memory per work-group would leave too few groups on a compute unit. Reductions
  // need a little.
  constexpr std::size_t most_local = 45 * std::size_t{1024}, reserved = 2048;
  const std::size_t local = std::clamp(device.local_memory, 2 * reserved, most_local) - reserved;
  // The transforms leave a gap after every eight.
  limits.local_elements = static_cast<int>(local / (2 * limits.real_size)) / 9 * 8;
  limits.memory = context_.budget.buffers;
  limits.most_memory = std::max(context_.budget.buffers, context_.budget.most_buffers);
  limits.largest_buffer = device.largest_buffer;
  limits.transform = transform;
  return limits;
}

Tiling FftCache::plan(const TilingProblem& problem) {
  for (const auto& [known, tiling] : plans_)
    if (known == problem) return tiling;
  constexpr std::size_t most_plans = 32;
  if (plans_.size() == most_plans) plans_.pop_back();
  return plans_.emplace_front(problem, plan_tiles(problem)).second;
}

const device::Buffer& FftCache::twiddles(int length, Precision precision) {
  device::Buffer& buffer = twiddles_[{length, precision}];
  if (buffer) return buffer;
  const std::vector<std::complex<double>> table = fft_twiddles(length, context_.device().lanes);
  if (precision == Precision::fast)
    return buffer = twiddle_buffer<float>(context_.backend(), table,
                                          [](double x) { return static_cast<float>(x); });
  if (context_.device().doubles)
    return buffer = twiddle_buffer<double>(context_.backend(), table, [](double x) { return x; });
  return buffer = twiddle_buffer<records::Pair>(context_.backend(), table, to_pair);
}

}  // namespace correlate
