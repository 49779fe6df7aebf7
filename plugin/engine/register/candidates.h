#pragma once

#include <variant>

#include "register/candidate.h"

namespace correlate::registration {

// Each effort runs more proposers than the last.
enum class Effort { quick, usual, thorough };

struct Proposer;

// The trusted candidates of one pair.
class Candidates {
 public:
  // `pair` may be a masked copy of `whole`. Limits on shift and overlap are checked on `whole`.
  Candidates(const FramePair& pair, const FramePair& whole);

  // Runs the proposers up to this effort that have not run yet, and skips those that a good candidate makes
  // needless.
  void propose(Effort effort);
  // Returns whether it led to a new trusted candidate.
  bool consider(const char* proposer, const Proposal& proposal);
  // Takes out the trusted candidates that meet the condition.
  void drop_if(Verdict verdict, const std::function<bool(const Candidate&)>& condition);
  // For the pair's explanation, if it has one. A rival is recorded as it was `compared` with the others.
  void record(const Candidate& candidate, Verdict verdict, const Verification* compared = nullptr) const;

  // The trusted candidate that is the identity, if any: with it, the frames are at rest.
  [[nodiscard]] const Candidate* at_rest() const;
  // Drops that candidate, and rejects any like it from now on.
  void rule_out_rest();

  [[nodiscard]] const FramePair& pair() const { return pair_; }
  [[nodiscard]] std::vector<Candidate>& trusted() { return trusted_; }
  // What to report if none is trusted.
  [[nodiscard]] Failure failure() const { return failure_; }

 private:
  void run(const Proposer& proposer);
  [[nodiscard]] Verdict admit(const Candidate& candidate);
  // Null unless the pair is to be explained.
  [[nodiscard]] Search* search() const;
  [[nodiscard]] double best_agreement() const;
  [[nodiscard]] bool is_known(const Transform& transform, int level) const;
  [[nodiscard]] bool is_new(const Candidate& candidate) const;
  [[nodiscard]] bool rests(const Candidate& candidate) const;

  FramePair pair_;
  const FramePair& whole_;
  std::vector<Candidate> trusted_;
  Proposals tried_;
  std::size_t next_stage_ = 0, search_index_ = 0;
  bool rest_ruled_out_ = false, repeats_known_ = false;
  Failure failure_ = Failure::no_match;
};

}  // namespace correlate::registration
