#pragma once

namespace correlate {

enum class Measure { normalized, raw, difference, phase };
enum class Extent { same, valid, full, corner };
enum class Channels { luminance, color };
// `rough` is `automatic` in floats alone, with no promise of accuracy: for searches that are refined later.
enum class Method { automatic, direct, rough };

}  // namespace correlate
