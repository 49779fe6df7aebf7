// As much of OpenCL C as the kernels use where a work-group is one item, in C++.
#pragma once

#include <cfloat>

#include "device/builtin/vector.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
namespace {

using std::size_t;
using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
enum class half : ushort {};
using int8 = Vector<std::int32_t>;
using uint8 = Vector<uint>;
using float8 = Vector<float>;
using double8 = Vector<double>;

struct int2 {
  int x, y;
  int2 operator-() const { return {-x, -y}; }
  int2 operator-(int2 other) const { return {x - other.x, y - other.y}; }
};
struct float4 {
  float x, y, z, w;
};

template <typename Number>
  requires std::is_arithmetic_v<Number>
Number min(Number a, Number b) {
  return a < b ? a : b;
}
template <typename Number>
  requires std::is_arithmetic_v<Number>
Number max(Number a, Number b) {
  return a > b ? a : b;
}
inline int clamp(int value, int low, int high) {
  return min(max(value, low), high);
}
inline float4 fmax(float4 a, float4 b) {
  return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z), max(a.w, b.w)};
}
// Templates, so that they give way where the C++ library has put its own in this scope, as libc++ does.
template <int = 0>
float fabs(float value) {
  return __builtin_fabsf(value);
}
template <int = 0>
float sqrt(float value) {
  return __builtin_sqrtf(value);
}
IN_REGISTERS inline float8 fabs(const float8& value) {
  return recast<float>(recast<uint>(value) & 0x7fffffffU);
}

template <typename Type, typename... Numbers>
IN_REGISTERS inline Type make(Numbers... numbers) {
  if constexpr (sizeof...(numbers) == 8) {
    const std::common_type_t<Numbers...> lanes[]{numbers...};
    return Type::of_lanes([&](int lane) IN_REGISTERS { return lanes[lane]; });
  } else {
    return {numbers...};
  }
}

template <typename Lane>
IN_REGISTERS inline Vector<Lane> vload8(size_t offset, const Lane* from) {
  const auto* parts = reinterpret_cast<const typename Vector<Lane>::Unaligned*>(from + 8 * offset);
  Vector<Lane> value;
  FOR_EACH_PART(i, Vector<Lane>) __builtin_memcpy(&value.parts[i], parts + i, sizeof value.parts[i]);
  return value;
}
template <typename Lane>
IN_REGISTERS inline void vstore8(const Vector<Lane>& value, size_t offset, Lane* to) {
  FOR_EACH_PART(i, Vector<Lane>)
  reinterpret_cast<typename Vector<Lane>::Unaligned*>(to + 8 * offset)[i] = value.parts[i];
}

// The exponent is moved by a product, which also mends the numbers that were not normal.
IN_REGISTERS inline float8 floats_of_halves(const uint8& bits) {
  const uint8 size = (bits & 0x7fffU) << 13U;
  const uint8 finite = recast<uint>(recast<float>(size) * 0x1p112F);
  return recast<float>(pick(size >= 0x0f800000U, size | 0x7f800000U, finite) | (bits & 0x8000U) << 16U);
}
IN_REGISTERS inline float8 vload_half8(size_t offset, const half* from) {
  return floats_of_halves(converted<uint>(vload8(offset, reinterpret_cast<const ushort*>(from))));
}
inline float vload_half(size_t offset, const half* from) {
  return floats_of_halves(static_cast<uint>(from[offset]))[0];
}

inline void atomic_max(int* place, int value) {
  int old = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (old < value &&
         !__atomic_compare_exchange_n(place, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// The locked instruction that ends each task makes these stores visible.
template <typename Lane>
IN_REGISTERS inline void stream(const Vector<Lane>& value, Vector<Lane>* to) {
#ifdef __AVX2__
  if constexpr (std::is_same_v<Lane, float>)
    return _mm256_stream_ps(reinterpret_cast<float*>(to), value.parts[0]);
#endif
  *to = value;
}

// Each call of a kernel is a launch of one work-group, which has this number.
thread_local size_t group_number = 0;

}  // namespace

#define atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define atomic_inc(place) atomic_add(place, 1)
#define get_group_id(dimension) group_number
#define get_num_groups(dimension) 1
#define ldexp __builtin_ldexp
#define as_int(value) __builtin_bit_cast(int, value)
#define as_uint(value) __builtin_bit_cast(uint, value)
#define as_float(value) __builtin_bit_cast(float, value)
#define as_int8 recast<std::int32_t>
#define as_uint8 recast<uint>
#define as_float8 recast<float>
#define convert_int8 converted<std::int32_t>
#define convert_uint8 converted<uint>
#define convert_long8 converted<std::int64_t>
#define convert_float8 converted<float>
#define convert_double8 converted<double>
#define kernel static
#define global
#define local

// numbers.cl describes these.
#define UNROLLED _Pragma("GCC unroll 32")
#define MAKE(type) make<type>
#define PICK pick
#define SHUFFLE(a, b, ...) (shuffled<__VA_ARGS__>(a, b))
#define PREFETCH(address) __builtin_prefetch(address, 0, 2)
#define STREAM stream
#define LARGER max
#define SMALLER min
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)
