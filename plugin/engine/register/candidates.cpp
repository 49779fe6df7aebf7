#include "register/candidates.h"

#include "register/propose/proposers.h"

namespace correlate::registration {

struct Proposer {
  const char* name;
  Proposals (*propose)(const FramePair&);
  int patience;  // after this many proposals in a row have failed, the rest are not tried
};

namespace {

// A proposer, and when it runs.
struct Stage {
  Proposer proposer;
  Effort effort;
  MotionModel needs;
  double enough_agreement;  // it is skipped if a trusted candidate has this much
};

// Any trusted candidate has this much agreement.
constexpr double any = 0;
// A candidate with a gross misfit may only have laid unrelated edges on each other. It counts as having at
// most this agreement, so that keypoints are still tried.
constexpr double gross_agreement = 0.7;
constexpr std::array stages{
    Stage{{"shifts", propose_shifts, 5}, Effort::quick, models::shift, 1},
    Stage{{"coarse-shifts", propose_coarse_shifts, 4}, Effort::quick, models::shift, 0.8},
    Stage{{"home", propose_home, 1}, Effort::quick, models::shift, 1},
    Stage{{"distinct-fit", propose_distinct_fit, 1}, Effort::usual, models::shift, any},
    Stage{{"keypoints", propose_from_keypoints, 3}, Effort::usual, models::rigid, 0.75},
    Stage{{"small-rotations", propose_small_rotations, 6}, Effort::usual, models::rigid, 0.5},
    Stage{{"fine-shifts", propose_fine_shifts, 6}, Effort::usual, models::shift, any},
    Stage{{"fine-keypoints", propose_from_fine_keypoints, 3}, Effort::thorough, models::rigid, 0.5},
    Stage{{"stars", propose_from_stars, 4}, Effort::thorough, models::shift, any},
    Stage{{"tilted-keypoints", propose_from_tilted_keypoints, 3}, Effort::thorough, models::affine, 0.5},
    Stage{{"rotations", propose_rotations, 20}, Effort::thorough, models::rigid, 0.5},
};
// These run once there are two trusted candidates. In a picture that repeats itself, the strongest peaks are
// those of the largest overlaps, and need not include the right one.
constexpr std::array proposers_for_repeats{Proposer{"best-fits", propose_best_fits, 6},
                                           Proposer{"shifts-near-home", propose_shifts_near_home, 6}};
// A proposer stops at this many trusted candidates, which are enough to show that the picture repeats itself.
constexpr std::size_t most_from_one_proposer = 5;
// In pixels of the level. Transforms that are nearer than this converge on the same answer.
constexpr double same_place = 1.5;

}  // namespace

Candidates::Candidates(const FramePair& pair, const FramePair& whole) : pair_(pair), whole_(whole) {
  if (pair.explanation == nullptr) return;
  search_index_ = pair.explanation->searches.size();
  pair.explanation->searches.push_back({.masked = &pair.fixed != &whole.fixed});
}

Search* Candidates::search() const {
  return pair_.explanation == nullptr ? nullptr : &pair_.explanation->searches[search_index_];
}

void Candidates::record(const Candidate& candidate, Verdict verdict, const Verification* compared) const {
  if (search() == nullptr) return;
  Hypothesis& hypothesis = search()->hypotheses[candidate.serial];
  hypothesis.refined = candidate.transform();
  hypothesis.level = candidate.level();
  hypothesis.agreement = (compared != nullptr ? *compared : candidate.verification()).agreement;
  hypothesis.evidence = compared != nullptr ? compared->evidence : candidate.evidence();
  hypothesis.verdict = verdict;
}

void Candidates::drop_if(Verdict verdict, const std::function<bool(const Candidate&)>& condition) {
  std::erase_if(trusted_, [&](const Candidate& one) {
    const bool dropped = condition(one);
    if (dropped) record(one, verdict);
    return dropped;
  });
}

void Candidates::propose(Effort effort) {
  for (; next_stage_ < stages.size() && stages.at(next_stage_).effort <= effort; ++next_stage_) {
    const Stage& stage = stages.at(next_stage_);
    const auto is_enough = [&](const Candidate& one) {
      const bool gross = one.refined().misfit > std::ldexp(Refined::gross_misfit, one.level());
      return std::clamp(one.verification().agreement, any, gross ? gross_agreement : 1) >=
             stage.enough_agreement;
    };
    if (pair_.model.includes(stage.needs) && std::ranges::none_of(trusted_, is_enough)) run(stage.proposer);
  }
  if (trusted_.size() > 1 && !std::exchange(repeats_known_, true))
    for (const Proposer& proposer : proposers_for_repeats) run(proposer);
}

void Candidates::run(const Proposer& proposer) {
  if (search() != nullptr) search()->proposers.push_back(proposer.name);
  const std::size_t most = trusted_.size() + most_from_one_proposer;
  for (int failures = 0; const Proposal& proposal : proposer.propose(pair_)) {
    failures = consider(proposer.name, proposal) ? 0 : failures + 1;
    if (failures >= proposer.patience || trusted_.size() == most) return;
  }
}

bool Candidates::consider(const char* proposer, const Proposal& proposal) {
  const auto repeats = [&](const Proposal& other) {
    return other.level == proposal.level && other.inverted == proposal.inverted &&
           other.prior >= proposal.prior &&
           pair_.distance(proposal.transform, other.transform) < std::ldexp(0.5, other.level);
  };
  if (is_known(proposal.transform, proposal.level) || std::ranges::any_of(tried_, repeats)) return false;
  tried_.push_back(proposal);
  Candidate candidate(pair_, proposal, best_agreement());
  if (candidate.promising())
    while (!candidate.trusted() && is_new(candidate) && candidate.descend(pair_)) {
    }
  candidate.serial = tried_.size() - 1;
  if (search() != nullptr) search()->hypotheses.push_back({proposer, proposal.transform});
  const std::size_t before = trusted_.size();
  record(candidate, admit(candidate));
  return trusted_.size() > before;
}

// Adds the candidate to the trusted ones if it passes. Those get the verdict `superseded`, which stands only
// if they never come to be chosen among.
Verdict Candidates::admit(const Candidate& candidate) {
  if (!is_new(candidate))
    return rest_ruled_out_ && rests(candidate) ? Verdict::static_content : Verdict::duplicate;
  if (!candidate.trusted()) return Verdict::unverified;
  if (const std::optional<Failure> breach =
          whole_.broken_limit(candidate.transform(), std::ldexp(1.0, candidate.level()))) {
    failure_ = std::max(failure_, *breach);
    return verdict_for(*breach);
  }
  const auto same =
      std::ranges::find_if(trusted_, [&](const Candidate& other) { return candidate.same_as(other, pair_); });
  if (same == trusted_.end()) {
    trusted_.push_back(candidate);
  } else if (candidate.verification().evidence > same->verification().evidence) {
    record(std::exchange(*same, candidate), Verdict::duplicate);
  } else {
    return Verdict::duplicate;
  }
  return Verdict::superseded;
}

double Candidates::best_agreement() const {
  double best = 0;
  for (const Candidate& one : trusted_) best = std::max(best, one.verification().agreement);
  return best;
}

bool Candidates::is_known(const Transform& transform, int level) const {
  return std::ranges::any_of(trusted_, [&](const Candidate& one) {
    return pair_.distance(transform, one.transform()) < std::ldexp(same_place, level);
  });
}

bool Candidates::is_new(const Candidate& candidate) const {
  return !is_known(candidate.transform(), candidate.level()) && !(rest_ruled_out_ && rests(candidate));
}

bool Candidates::rests(const Candidate& candidate) const {
  return pair_.distance(candidate.transform(), {}) <
         std::min(same_place + 3 * candidate.refined().error.value_or(HUGE_VAL),
                  std::ldexp(same_place, candidate.level()));
}

const Candidate* Candidates::at_rest() const {
  const auto found = std::ranges::find_if(trusted_, std::bind_front(&Candidates::rests, this));
  return found == trusted_.end() ? nullptr : &*found;
}

void Candidates::rule_out_rest() {
  rest_ruled_out_ = true;
  drop_if(Verdict::static_content, std::bind_front(&Candidates::rests, this));
}

}  // namespace correlate::registration
