#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "image/lanes.h"

namespace correlate {

// Interpolates in a table for each of `values`, whose place there is (value - low) * per_step, and hands
// `use` its index and the result. Beyond its ends the table stays level, or with `extends` goes on straight.
// The steps have loops of their own, so that the compiler can do all but the looking up in vectors.
template <bool extends = false>
void look_up(std::span<const float> values, std::span<const float> table, float low, float per_step,
             const auto& use) {
  constexpr int run = 128;
  const auto last = static_cast<float>(table.size() - 1);
  for (int first = 0; first < std::ssize(values); first += run) {
    const int count = std::min(run, static_cast<int>(values.size()) - first);
    std::array<int, run> steps;
    std::array<float, run> shares;
    std::array<std::array<float, 2>, run> ends;
    for (int i = 0; i < count; ++i) {
      const float place = (values[first + i] - low) * per_step, above = place > 0 ? place : 0;
      steps[i] = static_cast<int>(above < last - 1 ? above : last - 1);
      shares[i] = (extends ? place : above < last ? above : last) - static_cast<float>(steps[i]);
    }
    for (int i = 0; i < count; ++i) std::memcpy(&ends[i], &table[steps[i]], sizeof ends[i]);
    for (int i = 0; i < count; ++i) use(first + i, ends[i][0] + (ends[i][1] - ends[i][0]) * shares[i]);
  }
}

}  // namespace correlate
