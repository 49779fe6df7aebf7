#pragma once

namespace correlate {

enum class Measure { normalized, raw, difference, phase };
enum class Extent { same, valid, full, corner };
enum class Channels { luminance, color };
enum class Method { automatic, direct };

}  // namespace correlate
