#pragma once

#include "register/overlap.h"

namespace correlate::registration {

// In pixels: the least of a level that has patches enough for any motion.
constexpr double measurable_count = 10'000;

// A proposal on its way from coarse to fine.
class Candidate {
 public:
  // Refines and verifies it at its own level, if it seems worth that beside an answer with this agreement.
  Candidate(const FramePair& pair, const Proposal& proposal, double to_rival = 0);

  [[nodiscard]] const Refined& refined() const { return refined_; }
  [[nodiscard]] const Transform& transform() const { return refined_.transform; }
  [[nodiscard]] bool inverted() const { return photometry_.inverted; }
  // The finest level reached so far.
  [[nodiscard]] int level() const { return level_; }
  // At the level that had the most evidence.
  [[nodiscard]] const Verification& verification() const { return verification_; }
  // The verification's, with the proposal's prior.
  [[nodiscard]] double evidence() const { return verification_.evidence + prior_; }
  // Whether finer levels might make it trusted.
  [[nodiscard]] bool promising() const;
  [[nodiscard]] bool trusted() const;
  // Parallax lets a fit settle in several places that are all the same answer.
  [[nodiscard]] bool same_as(const Candidate& other, const FramePair& pair) const;

  // Goes one level finer. Returns false if there is no more to learn that way.
  bool descend(const FramePair& pair);
  // Goes to the finest level, and then makes the most of noisy or blurred frames.
  void finish(const FramePair& pair);
  // Verifies it on nearly all the pixels of a level, to tell it from its rivals.
  [[nodiscard]] Verification scrutinise(const FramePair& pair, int level) const;

  std::size_t serial = 0;  // its index among the hypotheses of its Search

 private:
  void snap(const FramePair& pair);
  void allow_for_noise(const FramePair& pair);
  void allow_for_defocus(const FramePair& pair);

  Refined refined_;
  Photometry photometry_;
  Verification verification_;
  double prior_;
  int level_, best_level_;  // reached, and where `refined_` was measured
  double defocus_ = 0;      // the most at any level
  bool at_end_ = false;
};

}  // namespace correlate::registration
