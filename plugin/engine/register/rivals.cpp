// Rivals are trusted candidates that differ. They arise in two ways. Things that move independently each
// match a part of the overlap, and the scene is taken to be the one whose matches span the most. A picture
// that repeats itself matches nearly everywhere under several transforms, and only the few pixels that differ
// can decide.
#include "register/rivals.h"

namespace correlate::registration {
namespace {

// A rival is dropped if it has under `rival_evidence` of the leader's evidence, unless it fits very well.
// With less than `whole_agreement`, it matches only a part of the overlap.
constexpr double rival_evidence = 0.08, whole_agreement = 0.85;
// If even the best rival matches only a part, each must span this share of the area that the widest does.
constexpr double rival_span = 0.85;
// Disagreement is 1 − agreement. This much beyond what noise explains shows that a part does not match.
constexpr double unexplained_part = 0.05;
// A rival is a surface of its own if it has this much evidence, in nats, and the other fails on this share of
// its matching patches.
constexpr double surface_evidence = 300, surface_share = 2.0 / 3;
// Two disagreements count as equal if they are within this ratio, or differ only by rounding.
constexpr double equal_ratio = 1.25, rounding_disagreement = 1e-6;
// If equal rivals have more disagreement than this, none is right, and the pair is ambiguous.
constexpr double poor_disagreement = 0.3;
// The pair is also ambiguous if the winner's disagreement is over `noise_ratio` times what noise explains,
// unless its excess over the noise is `clear_ratio` times less than the next rival's.
constexpr double noise_ratio = 3, clear_ratio = 4;

struct Rival {
  Candidate* candidate;
  Verification whole;

  [[nodiscard]] double disagreement() const { return 1 - whole.agreement; }
  [[nodiscard]] bool is_partial() const {
    return whole.agreement < whole_agreement ||
           disagreement() > noise_ratio * (1 - whole.best_agreement) + unexplained_part;
  }
  // Whether it matches mostly where the other overlaps and fails, as a figure in front of a wall does. A
  // repeat of the picture does not: its own matches lie outside the other's overlap.
  [[nodiscard]] bool has_own_surface(const Rival& other, const FramePair& pair) const {
    const Rect reach = other.candidate->transform().bounds_of(pair.moving.bounds());
    const auto is_own = [&](const Rect& match) {
      const auto meets = [&](const Rect& area) {
        return 4 * intersection(match, area).area() >= match.area();
      };
      return meets(reach) && std::ranges::none_of(other.whole.matches, meets);
    };
    return whole.evidence > surface_evidence &&
           static_cast<double>(std::ranges::count_if(whole.matches, is_own)) >
               surface_share * static_cast<double>(whole.matches.size());
  }
};

Registration registration_of(const Candidate& winner, bool unique) {
  return {winner.refined(), winner.verification(), winner.inverted(), unique};
}

// The simplest first, then the nearest to home.
std::vector<Rival> rivals_among(Candidates& candidates) {
  std::vector<Candidate>& all = candidates.trusted();
  const FramePair& pair = candidates.pair();
  const auto evidence = [](const Candidate& one) { return one.verification().evidence; };
  const int level = std::ranges::max_element(all, {}, evidence)->level();
  std::ranges::stable_sort(all, {}, [&](const Candidate& one) {
    return std::tuple(one.inverted(), one.refined().model.size(), std::norm(pair.move_of(one.transform())));
  });
  // The loop stops at two exact copies, since none can fit better. The rest count as tied.
  for (const Candidate& candidate : all) candidates.record(candidate, Verdict::tied);
  std::vector<Rival> rivals;
  for (Candidate& candidate : all) {
    const auto same = std::ranges::find_if(
        rivals, [&](const Rival& other) { return candidate.same_as(*other.candidate, pair); });
    const Rival rival{&candidate, candidate.scrutinise(pair, level)};
    if (same == rivals.end()) {
      rivals.push_back(rival);
    } else {
      const Rival loser = rival.whole.agreement > same->whole.agreement ? std::exchange(*same, rival) : rival;
      candidates.record(*loser.candidate, Verdict::duplicate, &loser.whole);
    }
    if (rivals.size() > 1 && std::max(rivals[0].disagreement(), rival.disagreement()) < rounding_disagreement)
      break;
  }
  return rivals;
}

// Refines the candidates to the finest level, and drops those that are far weaker than another or then break
// a limit. Returns the failure to report if none is left.
Failure finish_all(Candidates& candidates, const FramePair& whole, Reason& reason) {
  double most_evidence = 0;
  for (const Candidate& one : candidates.trusted())
    most_evidence = std::max(most_evidence, one.verification().evidence);
  candidates.drop_if(Verdict::less_evidence, [&](const Candidate& one) {
    const bool weak = one.verification().evidence < rival_evidence * most_evidence &&
                      one.verification().agreement < whole_agreement;
    if (weak) reason = Reason::most_evidence;
    return weak;
  });
  for (Candidate& one : candidates.trusted()) one.finish(candidates.pair());
  Failure failure = candidates.failure();
  std::erase_if(candidates.trusted(), [&](const Candidate& one) {
    const std::optional<Failure> breach = whole.broken_limit(one.transform());
    if (breach) candidates.record(one, verdict_for(*breach));
    failure = std::max(failure, breach.value_or(failure));
    return breach.has_value();
  });
  return failure;
}

// Sets `reason` if there was a choice to make.
Outcome choose_among_rivals(Candidates& candidates, Reason& reason) {
  std::vector<Rival> rivals = rivals_among(candidates);
  const auto drop_if = [&](Verdict verdict, Reason if_decisive, const auto& condition) {
    for (const Rival& rival : rivals)
      if (condition(rival)) candidates.record(*rival.candidate, verdict, &rival.whole);
    if (std::erase_if(rivals, condition) > 0) reason = if_decisive;
  };
  const Rival leader = std::ranges::max(rivals, {}, [](const Rival& rival) { return rival.whole.evidence; });
  drop_if(Verdict::less_evidence, Reason::most_evidence, [&](const Rival& rival) {
    return rival.whole.evidence - leader.whole.evidence <
               (rival_evidence - 1) * std::abs(leader.whole.evidence) &&
           noise_ratio * rival.disagreement() > leader.disagreement() + 10 * rounding_disagreement;
  });
  if (std::ranges::min(rivals, {}, &Rival::disagreement).is_partial()) {
    const auto span = [](const Rival& rival) { return static_cast<double>(rival.whole.support().area()); };
    const double widest = span(std::ranges::max(rivals, {}, span));
    drop_if(Verdict::narrower, Reason::widest_support,
            [&](const Rival& rival) { return span(rival) < rival_span * widest; });
  }
  const Rival best = std::ranges::min(rivals, {}, &Rival::disagreement);
  const double least = best.disagreement();
  double noise = 1;
  for (const Rival& rival : rivals) noise = std::min(noise, 1 - rival.whole.best_agreement);
  const auto equal = [&](const Rival& rival) {
    return rival.disagreement() <= equal_ratio * least + rounding_disagreement;
  };
  const auto close = [&](const Rival& rival) {
    return rival.disagreement() < poor_disagreement &&
           rival.disagreement() - noise < clear_ratio * (least - noise);
  };
  const Rival winner = *std::ranges::find_if(rivals, equal);
  const bool unique = std::ranges::count_if(rivals, equal) == 1;
  if (rivals.size() > 1) reason = unique ? Reason::best_agreement : Reason::simplest_and_nearest;
  for (const Rival& rival : rivals)
    candidates.record(*rival.candidate, equal(rival) ? Verdict::tied : Verdict::lower_agreement,
                      &rival.whole);
  // Two surfaces at different depths are both right, so they do not make the pair ambiguous.
  std::erase_if(rivals, [&](const Rival& rival) {
    return rival.has_own_surface(best, candidates.pair()) && best.has_own_surface(rival, candidates.pair());
  });
  const bool beyond_noise = least > noise_ratio * noise + 10 * rounding_disagreement;
  if ((least > poor_disagreement && std::ranges::count_if(rivals, equal) > 1) ||
      (beyond_noise && std::ranges::count_if(rivals, close) > 1))
    return Failure::ambiguous;
  candidates.record(*winner.candidate, Verdict::chosen, &winner.whole);
  return registration_of(*winner.candidate, unique);
}

}  // namespace

Outcome choose_among(Candidates& candidates, const FramePair& whole) {
  Reason reason = Reason::only_candidate;
  const Failure failure = finish_all(candidates, whole, reason);
  const std::vector<Candidate>& all = candidates.trusted();
  if (all.empty()) return failure;
  if (all.size() == 1) candidates.record(all[0], Verdict::chosen);
  Outcome outcome = all.size() == 1 ? registration_of(all[0], true) : choose_among_rivals(candidates, reason);
  if (whole.explanation != nullptr) whole.explanation->result = reason;
  return outcome;
}

}  // namespace correlate::registration
