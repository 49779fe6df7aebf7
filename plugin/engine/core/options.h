#pragma once

namespace correlate {

enum class Measure { normalized, raw, difference, phase, edges };
enum class Extent { same, valid, full, corner };
enum class Channels { luminance, color };
enum class Method {
  automatic,
  direct,
  rough,    // in floats alone, with no promise of accuracy: for searches that are refined later
  repeated  // the same, keeping the scene's transforms for the next pattern of this size if they fit
};
// The arithmetic of planes and transforms: floats, or doubles (pairs of floats where there are none).
enum class Precision { fast, precise };

}  // namespace correlate
