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

// `quick` tries shifts and small angles on reduced frames; `thorough` goes on to every angle and finer levels.
enum class Effort { quick, thorough };

// The pose that registers a pair, found with no starting guess.
Verdict match(const Pair& pair, Effort effort);
// The same, if it is within a few pixels of `expected`.
Verdict match_near(const Pair& pair, const Pose& expected);

}  // namespace correlate::align
