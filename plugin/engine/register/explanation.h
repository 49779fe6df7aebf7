#pragma once

#include <variant>
#include <vector>

#include "geometry/transform.h"
#include "register/failure.h"

// A record of how one pair of frames was registered. Transforms take the moving frame onto the fixed one.
namespace correlate::registration {

// What became of a proposal, in the order in which the checks are made.
enum class Verdict {
  duplicate,        // it converged on the same transform as another
  static_content,   // it aligns only what is fixed to the frame, such as dust or a header
  unverified,       // its evidence is under the threshold
  too_far,          // it breaks the limit on the shift
  small_overlap,    // it breaks the limit on the overlap
  minor_motion,     // fewer pixels follow it than stay still
  superseded,       // the search with the static content masked gave the result instead
  less_evidence,    // a rival has many times its evidence
  narrower,         // the patches that match span less of the frame than a rival's
  lower_agreement,  // a rival fits better
  tied,             // a rival fits about as well
  chosen
};

inline Verdict verdict_for(Failure broken_limit) {
  return broken_limit == Failure::too_far ? Verdict::too_far : Verdict::small_overlap;
}

// The check that left the winner without a rival.
enum class Reason { only_candidate, most_evidence, widest_support, best_agreement, simplest_and_nearest };

struct Hypothesis {
  const char* proposer;
  Transform proposed, refined{};
  int level = 0;                       // the finest that it reached
  double agreement = 0, evidence = 0;  // as in Verification, and of the last comparison that it was in
  Verdict verdict = Verdict::unverified;
};

// One round of proposing and verifying, on the frames as they are or on altered copies.
struct Search {
  bool masked = false, tones_matched = false;
  std::vector<const char*> proposers{};  // that ran, whether or not they had anything to propose
  std::vector<Hypothesis> hypotheses{};  // without those that repeat an earlier one
};

struct Explanation {
  std::vector<Search> searches;
  std::variant<Failure, Reason> result = Failure::no_match;
  bool refined_with_matched_tones = false;  // which moves the winner from its `refined`
};

}  // namespace correlate::registration
