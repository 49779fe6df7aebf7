// The engine's values as the records that kernels take.
#pragma once

#include "geometry/rect.h"
#include "image/encoding.h"
#include "records.h"

namespace correlate {

inline records::Box to_box(const Rect& rect) {
  return {rect.x, rect.y, rect.width, rect.height};
}

inline records::Pair to_pair(double value) {
  // Volatile, since GCC's vectoriser can drop a round trip through float.
  const volatile auto high = static_cast<float>(value);
  return {high, static_cast<float>(value - high)};
}

inline records::Curve to_curve(const Encoding& encoding) {
  return {static_cast<float>(encoding.gamma), static_cast<float>(encoding.offset),
          static_cast<float>(encoding.toe_end), static_cast<float>(encoding.toe_slope)};
}

}  // namespace correlate
