// Eight lanes, held in as many of this instruction set's registers as they need. The compiler's own vectors
// would do, but it takes one that is wider than a register through memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

// This is compiled for several instruction sets, so nothing may have a name that the linker could merge.
// NOLINTBEGIN(modernize-avoid-c-arrays, bugprone-macro-parentheses)
namespace {

#ifdef __AVX512F__
constexpr std::size_t register_bytes = 64;
#elif defined(__AVX2__)
constexpr std::size_t register_bytes = 32;
#else
constexpr std::size_t register_bytes = 16;
#endif

#define IN_REGISTERS __attribute__((always_inline))
#define FOR_EACH_PART(i, Type) _Pragma("GCC unroll 4") for (int i = 0; i < Type::count; ++i)

IN_REGISTERS inline auto smaller(auto a, auto b) {
  return a < b ? a : b;
}
IN_REGISTERS inline auto larger(auto a, auto b) {
  return a > b ? a : b;
}
#ifdef __AVX2__
// Beside a constant, GCC would compare and blend.
IN_REGISTERS inline __v8sf smaller(__v8sf a, __v8sf b) {
  return _mm256_min_ps(a, b);
}
IN_REGISTERS inline __v8sf larger(__v8sf a, __v8sf b) {
  return _mm256_max_ps(a, b);
}
#endif

template <typename Lane>
struct Vector {
  static constexpr int width = register_bytes / sizeof(Lane) < 8 ? register_bytes / sizeof(Lane) : 8;
  static constexpr int count = 8 / width;
  typedef Lane Part __attribute__((vector_size(width * sizeof(Lane))));
  typedef Part Unaligned __attribute__((aligned(sizeof(Lane))));
  using Mask = Vector<std::conditional_t<sizeof(Lane) == 8, std::int64_t, std::int32_t>>;

  Part parts[count];

  Vector() = default;
  IN_REGISTERS Vector(Lane all) { FOR_EACH_PART(i, Vector) parts[i] = all - Part{}; }
  IN_REGISTERS Lane operator[](int lane) const { return parts[lane / width][lane % width]; }

  // `make` gives each part from its number.
  template <typename Make>
  IN_REGISTERS static Vector of_parts(const Make& make) {
    return [&]<int... i>(std::integer_sequence<int, i...>) IN_REGISTERS {
      Vector made;
      ((made.parts[i] = (Part)make(std::integral_constant<int, i>())), ...);
      return made;
    }(std::make_integer_sequence<int, count>());
  }

  // `make` gives each lane from its number.
  template <typename Make>
  IN_REGISTERS static Vector of_lanes(const Make& make) {
    return of_parts([&](int part) IN_REGISTERS {
      return [&]<int... i>(std::integer_sequence<int, i...>) IN_REGISTERS {
        return Part{static_cast<Lane>(make(part * width + i))...};
      }(std::make_integer_sequence<int, width>());
    });
  }

#define BY_PARTS(Result, name, expression)                                  \
  IN_REGISTERS friend Result name(const Vector& one, const Vector& other) { \
    Result result;                                                          \
    FOR_EACH_PART(i, Vector) {                                              \
      const Part a = one.parts[i], b = other.parts[i];                      \
      result.parts[i] = (typename Result::Part)(expression);                \
    }                                                                       \
    return result;                                                          \
  }
#define ARITHMETIC(sign)                    \
  BY_PARTS(Vector, operator sign, a sign b) \
  IN_REGISTERS Vector& operator sign##=(const Vector & other) { return *this = *this sign other; }
#define COMPARISON(sign) BY_PARTS(Mask, operator sign, a sign b)
  // clang-format off
  ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^) ARITHMETIC(<<) ARITHMETIC(>>)
  COMPARISON(<) COMPARISON(<=) COMPARISON(==) COMPARISON(!=) COMPARISON(>=) COMPARISON(>)
  BY_PARTS(Vector, min, smaller(a, b))
  BY_PARTS(Vector, max, larger(a, b))

  IN_REGISTERS Vector operator-() const {
    // clang-format on
    return of_parts([&](int i) IN_REGISTERS { return -parts[i]; });
  }
};

template <typename Lane>
IN_REGISTERS inline Vector<Lane> pick(const typename Vector<Lane>::Mask& mask, const Vector<Lane>& a,
                                      const Vector<Lane>& b) {
  return Vector<Lane>::of_parts([&](int i)
                                    IN_REGISTERS { return mask.parts[i] < 0 ? a.parts[i] : b.parts[i]; });
}

template <int... lanes, typename Lane>
IN_REGISTERS inline Vector<Lane> shuffled(const Vector<Lane>& a, const Vector<Lane>& b) {
  using Self = Vector<Lane>;
  constexpr int order[]{lanes...};
  return Self::of_parts([&](auto part) IN_REGISTERS {
    return [&]<int... i>(std::integer_sequence<int, i...>) IN_REGISTERS {
      constexpr int from[]{order[part * Self::width + i]...};
      const auto source = [&](int number) IN_REGISTERS {
        return number < Self::count ? a.parts[number] : b.parts[number - Self::count];
      };
      constexpr int first = from[0] / Self::width, last = from[Self::width - 1] / Self::width;
      if constexpr (((from[i] / Self::width == first || from[i] / Self::width == last) && ...)) {
        return __builtin_shufflevector(
            source(first), source(last),
            (from[i] % Self::width + (from[i] / Self::width == first ? 0 : Self::width))...);
      } else {
        return typename Self::Part{source(from[i] / Self::width)[from[i] % Self::width]...};
      }
    }(std::make_integer_sequence<int, Self::width>());
  });
}

// The same bits.
template <typename To, typename From>
IN_REGISTERS inline Vector<To> recast(const Vector<From>& from) {
  return Vector<To>::of_parts([&](int i) IN_REGISTERS { return from.parts[i]; });
}

// The same numbers. GCC widens and narrows a register in halves unless it is told the instruction.
template <typename To, typename From>
IN_REGISTERS inline Vector<To> converted(const Vector<From>& from) {
  return Vector<To>::of_parts([&](auto i) IN_REGISTERS {
    [[maybe_unused]] constexpr bool widens = std::is_same_v<From, float> && std::is_same_v<To, double>,
                                    narrows = std::is_same_v<From, double> && std::is_same_v<To, float>;
    if constexpr (sizeof(To) == sizeof(From)) {
      return __builtin_convertvector(from.parts[i], typename Vector<To>::Part);
#ifdef __AVX512F__
    } else if constexpr (widens) {
      return _mm512_maskz_cvtps_pd(0xff, from.parts[0]);
    } else if constexpr (narrows) {
      return _mm512_maskz_cvtpd_ps(0xff, from.parts[0]);
#elif defined(__AVX2__)
    } else if constexpr (widens) {
      return _mm256_cvtps_pd(_mm256_extractf128_ps(from.parts[0], i));
    } else if constexpr (narrows) {
      return _mm256_set_m128(_mm256_cvtpd_ps(from.parts[1]), _mm256_cvtpd_ps(from.parts[0]));
    } else if constexpr (sizeof(To) == 8 && sizeof(From) == 4) {
      return _mm256_cvtepi32_epi64(_mm256_extracti128_si256((__m256i)from.parts[0], i));
#endif
#ifdef __AVX2__
    } else if constexpr (sizeof(From) == 1) {
      return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((std::int64_t)from.parts[0]));
    } else if constexpr (sizeof(From) == 2) {
      return _mm256_cvtepu16_epi32((__m128i)from.parts[0]);
#endif
    } else {
      return Vector<To>::of_lanes([&](int lane) IN_REGISTERS { return from[lane]; }).parts[i];
    }
  });
}

template <typename Lane>
IN_REGISTERS inline Vector<Lane> sqrt(const Vector<Lane>& squares) {
  Vector<Lane> roots;
  FOR_EACH_PART(i, Vector<Lane>) {
    // The compiler makes one instruction of this loop.
    Lane lanes[Vector<Lane>::width];
    __builtin_memcpy(lanes, &squares.parts[i], sizeof lanes);
    _Pragma("GCC unroll 1") for (Lane& lane : lanes) {
      if constexpr (sizeof(Lane) == 4) {
        lane = __builtin_sqrtf(lane);
      } else {
        lane = __builtin_sqrt(lane);
      }
    }
    __builtin_memcpy(&roots.parts[i], lanes, sizeof lanes);
  }
  return roots;
}

IN_REGISTERS inline bool any(const Vector<std::int32_t>& mask) {
#ifdef __AVX2__
  return _mm256_movemask_ps((__m256)mask.parts[0]) != 0;
#else
  const auto halves = (Vector<std::int64_t>::Part)(mask.parts[0] | mask.parts[1]);
  return (halves[0] | halves[1]) != 0;
#endif
}

}  // namespace
// NOLINTEND(modernize-avoid-c-arrays, bugprone-macro-parentheses)
