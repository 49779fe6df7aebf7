#pragma once

#include "find/find.h"
#include "retouch/erase.h"

namespace correlate::retouch {

struct Substitution {
  Layer pattern;                     // whose shape is erased
  Layer thing;                       // the part of that which was compared
  std::optional<Layer> replacement;  // in the scene's encoding; none to erase
  bool matches_light = true;
};

// Erases the copies of a pattern, and lays the replacement on each.
Erasure replace_matches(Correlator& correlator, const PreparedLayer& scene, const Substitution& substitution,
                        std::span<const find::Found> matches, const Control& control);

}  // namespace correlate::retouch
