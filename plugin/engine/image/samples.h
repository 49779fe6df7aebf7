#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace correlate {

enum class SampleType { u8, u16, u32, half, f32 };

// An IEEE 754 binary16 number.
class Half {
 public:
  Half() = default;

  explicit Half(double value) {
    const double magnitude = std::abs(value);
    if (magnitude < 65520) {
      const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
      bits_ = static_cast<std::uint16_t>(((exponent + 14) << 10) +
                                         std::lrint(std::ldexp(magnitude, 10 - exponent)));
    } else {
      bits_ = std::isnan(value) ? 0x7e00 : 0x7c00;
    }
    if (std::signbit(value)) bits_ |= 0x8000U;
  }

  explicit operator double() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16U, rest = (bits_ & 0x7fffU) << 13U;
    if ((bits_ & 0x7c00U) == 0x7c00U) return std::bit_cast<float>(sign | rest | 0x7f800000U);
    return static_cast<double>(std::bit_cast<float>(sign | rest)) * 0x1p112;
  }

 private:
  std::uint16_t bits_ = 0;
};

// Calls `action` with a value of the C++ type that stores `type`.
template <typename Action>
decltype(auto) with_sample_type(SampleType type, const Action& action) {
  switch (type) {
    case SampleType::u8:
      return action(std::uint8_t{});
    case SampleType::u16:
      return action(std::uint16_t{});
    case SampleType::u32:
      return action(std::uint32_t{});
    case SampleType::half:
      return action(Half{});
    case SampleType::f32:
      break;
  }
  return action(float{});
}

// The stored number that stands for 1.
template <typename Sample>
constexpr double full_scale_of() {
  if constexpr (std::is_integral_v<Sample>) return std::numeric_limits<Sample>::max();
  return 1;
}

// The sample nearest to `value`, where 1 is full scale.
template <typename Sample>
Sample to_sample(double value) {
  if constexpr (std::is_integral_v<Sample>)
    return static_cast<Sample>(std::llrint(std::clamp(value, 0.0, 1.0) * full_scale_of<Sample>()));
  return static_cast<Sample>(value);
}

inline double full_scale(SampleType type) {
  return with_sample_type(type, [](auto sample) { return full_scale_of<decltype(sample)>(); });
}

inline std::size_t sample_size(SampleType type) {
  return with_sample_type(type, [](auto sample) { return sizeof sample; });
}

inline bool is_integer(SampleType type) {
  return type < SampleType::half;
}

}  // namespace correlate
