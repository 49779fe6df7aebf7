#pragma once

#include "register/candidates.h"

namespace correlate::registration {

struct Registration : Refined {
  Verification verification;
  bool inverted = false;
  bool unique = true;  // no other transform fits as well
};
using Outcome = std::variant<Registration, Failure>;

// The best of the candidates, refined to the end.
Outcome choose_among(Candidates& candidates, const FramePair& whole);

}  // namespace correlate::registration
