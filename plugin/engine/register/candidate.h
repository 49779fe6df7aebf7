#pragma once

#include "register/overlap.h"

namespace correlate::registration {

// A level needs this many pixels to have enough patches for any motion model.
constexpr double measurable_count = 10'000;

// A proposal that is being refined from coarse to fine.
class Candidate {
 public:
  // Refines and verifies the proposal at its own level, unless its agreement is hopeless. `to_rival` is the
  // agreement of the best trusted candidate so far.
  Candidate(const FramePair& pair, const Proposal& proposal, double to_rival = 0);

  [[nodiscard]] const Refined& refined() const { return refined_; }
  [[nodiscard]] const Transform& transform() const { return refined_.transform; }
  [[nodiscard]] bool inverted() const { return photometry_.inverted; }
  // The finest level reached so far.
  [[nodiscard]] int level() const { return level_; }
  // At the level that had the most evidence.
  [[nodiscard]] const Verification& verification() const { return verification_; }
  // The verification's evidence plus the proposal's prior.
  [[nodiscard]] double evidence() const { return verification_.evidence + prior_; }
  // Whether finer levels might make it trusted.
  [[nodiscard]] bool promising() const;
  [[nodiscard]] bool trusted() const;
  // Whether the two are one answer. Under parallax, fits to the same scene can converge some pixels apart.
  [[nodiscard]] bool same_as(const Candidate& other, const FramePair& pair) const;

  // Refines it one level finer. Returns false if there is none, or that level has nothing to measure.
  bool descend(const FramePair& pair);
  // Refines it to the finest level, and then tries the fits for noisy and for defocused frames.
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
  int level_, best_level_;  // the finest reached, and the one that `refined_` is from
  double defocus_ = 0;      // the most at any level
  bool at_end_ = false;
};

}  // namespace correlate::registration
