#pragma once

#include <algorithm>
#include <vector>

namespace correlate {

// The quantile at `parts` / `whole`, so the median is (1, 2). There must be at least one value.
template <typename Number>
Number quantile(std::vector<Number> values, int parts, int whole) {
  const auto chosen = values.begin() + std::ssize(values) * parts / whole;
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

// The quantile at `share` of the total weight, for pairs of a value and its weight. 0 if there are none.
inline double weighted_quantile(std::vector<std::pair<double, double>> values, double share) {
  std::ranges::sort(values, {}, &std::pair<double, double>::first);
  double left = 0;
  for (const auto& [value, weight] : values) left += share * weight;
  for (const auto& [value, weight] : values)
    if (left -= weight; left <= 0) return value;
  return 0;
}

}  // namespace correlate
