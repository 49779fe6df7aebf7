#pragma once

#include <variant>

#include "align/search.h"

namespace correlate::align {

struct Link {
  Pose pose;
  double error = 0;  // in pixels; 0 if unknown
  double evidence = 0;
  bool unique = true;  // no other pose fits as well
};

using Verdict = std::variant<Link, Failure>;

inline bool is_no_match(const Verdict& verdict) {
  return std::holds_alternative<Failure>(verdict) && std::get<Failure>(verdict) == Failure::no_match;
}

enum class Effort {
  quick,       // shifts and small angles, on reduced frames
  thorough,    // then every angle, and finer levels
  last_resort  // only what is left for frames that are mostly burnt out, or have next to nothing in them
};

// Searches for poses, and picks the one that the pixels bear out. `pair` is `whole`, or the same without its
// furniture.
Verdict contest(const Pair& pair, const Pair& whole, Effort effort);
// The same, with one pose to start from.
Verdict confirmed(const Pair& pair, const Pose& expected);

}  // namespace correlate::align
