#include "geometry/fft_lengths.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace correlate {
namespace {

std::vector<std::vector<int>> runs_of_at_most(const std::vector<int>& radices, int longest) {
  std::vector<std::vector<int>> runs;
  int product = longest + 1;
  for (const int radix : radices) {
    if (product * radix > longest) {
      runs.emplace_back();
      product = 1;
    }
    runs.back().push_back(radix);
    product *= radix;
  }
  return runs;
}

}  // namespace

const std::vector<int>& fft_lengths() {
  static const std::vector<int> lengths = [] {
    // No length needs more than the eight stages that a kernel argument has room for.
    constexpr int longest = 1 << 16;
    std::vector<int> all;
    for (const int odd : {1, 3, 5, 9, 15, 25, 45, 75})
      for (int length = 8 * odd; length <= longest; length *= 2) all.push_back(length);
    std::ranges::sort(all);
    return all;
  }();
  return lengths;
}

std::vector<int> fft_radices(int length, bool lanes) {
  std::vector<int> radices;
  // Each of these saves a stage.
  if (lanes && length % 9 == 0) {
    length /= radices.emplace_back(9);
  } else if (const int twos = std::countr_zero(static_cast<unsigned>(length));
             lanes && length % 3 == 0 && twos % 3 != 0 && twos > 4) {
    length /= radices.emplace_back(12);
  }
  for (const int odd : {5, 3})
    for (; length % odd == 0; length /= odd) radices.push_back(odd);
  int eights = 0;
  for (; length % 8 == 0; length /= 8) ++eights;
  if (length == 2 && eights > 1) {
    radices.insert(radices.end(), {4, 4});
    --eights;
  } else if (length > 1) {
    radices.push_back(length);
  }
  radices.insert(radices.end(), eights, 8);
  // The first stage works furthest from the cache, so it should do the most.
  if (eights > 1) std::ranges::rotate(radices, radices.end() - 1);
  // A radix over 8 needs inputs that lie close together, or they would all fall into one set of the cache.
  if (const auto large = std::ranges::max_element(radices); *large > 8)
    std::rotate(large, large + 1, radices.end() - 1);
  return radices;
}

std::vector<std::complex<double>> fft_twiddles(int length, bool lanes) {
  std::vector<std::complex<double>> table;
  int span = length;
  for (const int radix : fft_radices(length, lanes)) {
    const int legs = radix - 1, butterflies = span / radix;
    for (int i = 0; i < legs * butterflies; ++i) {
      const int q = 1 + (lanes ? i % legs : i / butterflies), j = lanes ? i / legs : i % butterflies;
      table.push_back(std::polar(1.0, -2 * std::numbers::pi * q * j / span));
    }
    span /= radix;
  }
  table.resize(length);
  for (int n = 0; n < length; ++n) table.push_back(std::polar(1.0, std::numbers::pi * n / (2.0 * length)));
  const int outermost = length / fft_radices(length, lanes).front();
  for (int i = 0; !lanes && i < length; ++i)
    table.push_back((i < length - outermost ? table[i] : 1) * table[length + i % outermost]);
  return table;
}

std::vector<std::vector<int>> fft_runs(int length, int longest) {
  const std::vector<int> radices = fft_radices(length, false);
  auto runs = runs_of_at_most(radices, std::min(longest, length));
  for (int limit = longest / 2; runs.size() > 1 && limit >= 8; limit /= 2) {
    auto shorter = runs_of_at_most(radices, limit);
    if (shorter.size() > runs.size()) break;
    runs = std::move(shorter);
  }
  return runs;
}

}  // namespace correlate
