#pragma once

#include <cstring>
#include <span>

namespace correlate {

// Four floats in one register, as every processor that GIMP runs on has them.
using Four = float __attribute__((vector_size(16)));

inline Four four_at(const float* first) {
  Four four;
  std::memcpy(&four, first, sizeof four);
  return four;
}

inline float total_of(Four four) {
  return (four[0] + four[2]) + (four[1] + four[3]);
}

// Compilers leave a plain loop scalar, since vectors would change the order of its sum.
inline double dot(std::span<const float> a, std::span<const float> b) {
  Four even{}, odd{};
  std::size_t i = 0;
  for (const std::size_t whole = a.size() / 8 * 8; i < whole; i += 8) {
    even += four_at(&a[i]) * four_at(&b[i]);
    odd += four_at(&a[i + 4]) * four_at(&b[i + 4]);
  }
  double sum = total_of(even + odd);
  for (; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace correlate
