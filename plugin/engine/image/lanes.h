#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

namespace correlate {

// Four floats in one register, as every processor that GIMP runs on has them.
using Four = float __attribute__((vector_size(16)));

// The vectors of a register of so many bytes.
template <int bytes>
struct Lanes {
  // NOLINTBEGIN(modernize-use-using): GCC drops this attribute from an alias.
  typedef float Floats __attribute__((vector_size(bytes)));
  typedef double Doubles __attribute__((vector_size(bytes)));
  // NOLINTEND(modernize-use-using)
  static constexpr int floats = bytes / sizeof(float);
};

// Through a reference, as a wide vector may not be passed by value where the processor lacks it.
template <typename Vector>
void load(Vector& vector, const float* first) {
  std::memcpy(&vector, first, sizeof vector);
}

template <typename Vector>
void store(const Vector& vector, float* first) {
  std::memcpy(first, &vector, sizeof vector);
}

// GCC cannot align Windows' stack for AVX.
#if defined(__x86_64__) && !defined(_WIN32)
__attribute__((target("avx2,fma"), flatten)) void with_avx2(const auto& work) {
  work(Lanes<32>());
}
#endif

// Calls `work` with the widest Lanes that the processor has. Its loops are compiled for them too.
void with_widest_lanes(const auto& work) {
#if defined(__x86_64__) && !defined(_WIN32)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(work);
#endif
  work(Lanes<16>());
}

// For the rows of a patch, which are too short for the processor's own prefetching.
inline void prefetch(const void* first, std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t at = 0; bytes > 0 && at < bytes + cache_line - 1; at += cache_line)
    __builtin_prefetch(static_cast<const std::byte*>(first) + std::min(at, bytes - 1));
}

inline Four four_at(const float* first) {
  Four four;
  load(four, first);
  return four;
}

inline float total_of(Four four) {
  return (four[0] + four[2]) + (four[1] + four[3]);
}

// Compilers leave a plain loop scalar, since vectors would change the order of its sum.
inline double dot(std::span<const float> a, std::span<const float> b) {
  std::array<Four, 4> sums{};
  std::size_t i = 0;
  for (const std::size_t whole = a.size() / 16 * 16; i < whole; i += 16)
    for (std::size_t k = 0; k < 4; ++k) sums[k] += four_at(&a[i + 4 * k]) * four_at(&b[i + 4 * k]);
  double sum = total_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace correlate
