#pragma once

#include <algorithm>
#include <vector>

namespace correlate {

// The value that `parts` in `whole` of the others lie under. There must be at least one.
template <typename Number>
Number quantile(std::vector<Number> values, int parts, int whole) {
  const auto chosen = values.begin() + std::ssize(values) * parts / whole;
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

}  // namespace correlate
