#include "register/candidates.h"

#include "register/propose/proposers.h"

namespace correlate::registration {

struct Proposer {
  const char* name;
  Proposals (*propose)(const FramePair&);
  Effort effort;
  MotionModel needs;
  double enough_agreement;  // with a candidate that has this much, it need not run
  int patience;             // after this many proposals in a row have led nowhere, the rest are dropped
};

namespace {

// Any trusted candidate has this much agreement.
constexpr double any = 0;
// One with a gross misfit counts as having at most this, since it may only have laid edges on each other.
constexpr double gross_agreement = 0.7;
constexpr std::array proposers{
    Proposer{"shifts", propose_shifts, Effort::quick, models::shift, 1, 5},
    Proposer{"coarse-shifts", propose_coarse_shifts, Effort::quick, models::shift, 0.8, 4},
    Proposer{"home", propose_home, Effort::quick, models::shift, 1, 1},
    Proposer{"distinct-fit", propose_distinct_fit, Effort::usual, models::shift, any, 1},
    Proposer{"keypoints", propose_from_keypoints, Effort::usual, models::rigid, 0.75, 3},
    Proposer{"small-rotations", propose_small_rotations, Effort::usual, models::rigid, 0.5, 6},
    Proposer{"fine-shifts", propose_fine_shifts, Effort::usual, models::shift, any, 6},
    Proposer{"fine-keypoints", propose_from_fine_keypoints, Effort::thorough, models::rigid, 0.5, 3},
    Proposer{"stars", propose_from_stars, Effort::thorough, models::shift, any, 4},
    Proposer{"tilted-keypoints", propose_from_tilted_keypoints, Effort::thorough, models::affine, 0.5, 3},
    Proposer{"rotations", propose_rotations, Effort::thorough, models::rigid, 0.5, 20},
    Proposer{"shifts-near-home", propose_shifts_near_home, Effort::thorough, models::shift, any, 4},
};
// Where a picture repeats itself, these find the answers that a search for the strongest peaks passes over.
constexpr std::array proposers_for_repeats{
    Proposer{"home", propose_home, Effort::quick, models::shift, 1, 6},
    Proposer{"nearest-shifts", propose_nearest_shifts, Effort::quick, models::shift, 1, 6},
    Proposer{"best-fits", propose_best_fits, Effort::quick, models::shift, 1, 6},
    Proposer{"shifts-near-home", propose_shifts_near_home, Effort::quick, models::shift, 1, 6},
};
// So many candidates from one proposer show that the picture repeats itself.
constexpr std::size_t most_from_one_proposer = 5;
// In pixels of the level. Transforms that are nearer than this lead to the same place.
constexpr double same_place = 1.5;
// With the first, an untrusted candidate gets another chance. With the second, a trusted one is good.
constexpr double hopeful_agreement = 0.5, good_agreement = 0.75;

}  // namespace

Candidates::Candidates(const FramePair& pair, const FramePair& whole) : pair_(pair), whole_(whole) {
  if (pair.explanation == nullptr) return;
  search_index_ = pair.explanation->searches.size();
  pair.explanation->searches.push_back({.masked = &pair.fixed != &whole.fixed});
}

Search* Candidates::search() const {
  return pair_.explanation == nullptr ? nullptr : &pair_.explanation->searches[search_index_];
}

void Candidates::record(const Candidate& candidate, Verdict verdict, const Verification* scrutiny) const {
  if (search() == nullptr) return;
  Hypothesis& hypothesis = search()->hypotheses[candidate.serial];
  hypothesis.refined = candidate.transform();
  hypothesis.level = candidate.level();
  hypothesis.agreement = (scrutiny != nullptr ? *scrutiny : candidate.verification()).agreement;
  hypothesis.evidence = scrutiny != nullptr ? scrutiny->evidence : candidate.evidence();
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
  for (; next_proposer_ < proposers.size() && proposers.at(next_proposer_).effort <= effort;
       ++next_proposer_) {
    const Proposer& proposer = proposers.at(next_proposer_);
    const auto is_enough = [&](const Candidate& one) {
      const bool gross = one.refined().misfit > std::ldexp(Refined::gross_misfit, one.level());
      return std::clamp(one.verification().agreement, any, gross ? gross_agreement : 1) >=
             proposer.enough_agreement;
    };
    if (!pair_.model.includes(proposer.needs) || std::ranges::any_of(trusted_, is_enough)) continue;
    run(proposer);
  }
  if (trusted_.size() > 1 && !std::exchange(repeats_known_, true))
    for (const Proposer& proposer : proposers_for_repeats) run(proposer);
}

void Candidates::run(const Proposer& proposer) {
  if (search() != nullptr) search()->proposers.push_back(proposer.name);
  const Proposals proposals = proposer.propose(pair_);
  const std::size_t most = trusted_.size() + most_from_one_proposer;
  for (int failures = 0; const Proposal& proposal : proposals) {
    // Beside a good answer, a much weaker proposal is a long shot.
    const bool long_shot = best_agreement() > good_agreement && proposal.strength < proposals[0].strength / 2;
    failures = consider(proposer.name, proposal) ? 0 : failures + (long_shot ? 3 : 1);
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
  Candidate candidate = pursued(pair_, proposal);
  // With little to go by, more parameters can lead astray.
  if (!candidate.trusted() && trusted_.empty() && candidate.verification().agreement > hopeful_agreement) {
    FramePair simpler = pair_;
    simpler.model = MotionModel::simplest_with(proposal.transform);
    if (!simpler.model.includes(pair_.model)) candidate = pursued(simpler, proposal);
  }
  candidate.serial = tried_.size() - 1;
  if (search() != nullptr) search()->hypotheses.push_back({proposer, proposal.transform});
  const std::size_t before = trusted_.size();
  record(candidate, admit(candidate));
  return trusted_.size() > before;
}

// Adds the candidate to the trusted ones if it passes. Its verdict is then `superseded` until it is judged
// among them.
Verdict Candidates::admit(const Candidate& candidate) {
  if (!is_new(candidate))
    return rest_ruled_out_ && rests(candidate) ? Verdict::static_content : Verdict::duplicate;
  if (!candidate.trusted()) {
    if (!doubtful_ || candidate.verification().agreement > doubtful_->verification().agreement)
      doubtful_ = candidate;
    return Verdict::unverified;
  }
  if (const std::optional<Failure> breach = breach_of(candidate)) {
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

Candidate Candidates::pursued(const FramePair& pair, const Proposal& proposal) const {
  Candidate candidate(pair, proposal, best_agreement());
  if (!candidate.promising()) return candidate;
  // Beyond a limit, it could only tell why there is no answer.
  if (const std::optional<Failure> breach = breach_of(candidate);
      breach && (!trusted_.empty() || failure_ >= breach))
    return candidate;
  while (!candidate.trusted() && is_new(candidate) && candidate.descend(pair)) {
  }
  return candidate;
}

std::optional<Failure> Candidates::breach_of(const Candidate& candidate) const {
  return whole_.broken_limit(candidate.transform(), std::ldexp(1.0, candidate.level()));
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
