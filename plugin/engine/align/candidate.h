#pragma once

#include <map>

#include "align/agreement.h"

namespace correlate::align {

// A guess, refined level by level for as long as the pixels bear it out.
class Candidate {
 public:
  // Looks at the guess's own level only.
  Candidate(const Pair& pair, const Guess& guess);
  // Goes on to the finer levels.
  // It gives up, and is not trusted, once `known` says that it is nothing new.
  void pursue(const Pair& pair, const std::function<bool(const Pose&, int level)>& known);

  [[nodiscard]] bool promising() const;
  [[nodiscard]] bool trusted() const;
  // Lines that converge or curve can be slid along themselves by turning and scaling.
  [[nodiscard]] bool may_have_slid(const Pair& pair) const;
  // Over all the levels seen.
  [[nodiscard]] double evidence() const;
  [[nodiscard]] double least_misfit() const;
  // The finest level at which the frames are more alike than not, or else the one at which they are most.
  [[nodiscard]] int telling_level() const;

  Pose pose;
  double error = 0;  // in pixels; 0 if unknown

 private:
  std::map<int, Agreement> levels_;
  double overlap_ = 0;
};

}  // namespace correlate::align
