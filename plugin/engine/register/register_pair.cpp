#include "register/register_pair.h"

#include "register/static_content.h"
#include "register/tone_mapping.h"

namespace correlate::registration {
namespace {

// The tone curve is estimated under the current transform, so it absorbs some of that transform's error, and
// the two are refined in turn. That stops at a step of under `settled_step` pixels, or under this share of
// the misfit.
constexpr int most_tone_rounds = 4;
constexpr double settled_step = 0.08, settled_share_of_misfit = 0.5;
// In pixels. Between frames that are equally sharp, a larger misfit is parallax, which matching the tones
// cannot reduce.
constexpr double parallax_misfit = 5;
// A fit with matched tones is rejected if its error grows by more than this factor, since the curve has then
// only amplified noise.
constexpr double tone_error_growth = 1.5;
// A fit may be a compromise between static content and the scene if its misfit is over `compromise_misfit`
// pixels of its level, and the frames have `resting_agreement` under the identity.
constexpr double compromise_misfit = 0.3, resting_agreement = 0.4;
// The coarsest level from which a transform that is nearly known is refined.
constexpr int level_when_near = 3;

bool is_no_match(const Outcome& outcome) {
  return std::holds_alternative<Failure>(outcome) && std::get<Failure>(outcome) == Failure::no_match;
}

// Whether there is a single candidate, and no sign that static content has pulled it towards the identity.
bool is_undisturbed(Candidates& plain) {
  if (plain.trusted().size() != 1) return false;
  const Candidate& only = plain.trusted()[0];
  return only.refined().misfit < std::ldexp(compromise_misfit, only.level()) ||
         Overlap(plain.pair(), {}, only.level(), {48}, {}).verify({}, {}).agreement < resting_agreement;
}

// Masks the static content and registers the rest. If the frames could be one still scene, a motion wins only
// if more pixels follow it than stay. If they cannot, the identity is ruled out for `plain` too. Returns
// nothing if `plain` is to decide.
std::optional<Outcome> register_behind_static_content(Candidates& plain, Effort effort) {
  const FramePair& pair = plain.pair();
  const Candidate* at_rest = plain.at_rest();
  if (pair.fixed.bounds() != pair.moving.bounds() || (at_rest == nullptr && is_undisturbed(plain)))
    return std::nullopt;
  StaticContent content(pair);
  if (at_rest == nullptr && !(plain.trusted().empty() ? content.found() : content.has_detail()))
    return std::nullopt;
  const bool may_be_still = at_rest != nullptr && content.is_scene(*at_rest);
  if (!may_be_still) plain.rule_out_rest();
  Candidates behind(content.masked(), pair);
  if ((may_be_still && !content.found()) ||
      std::min(behind.pair().fixed.count(), behind.pair().moving.count()) == 0)
    return std::nullopt;
  behind.rule_out_rest();
  for (const Candidate& one : plain.trusted())
    behind.consider("unmasked", {one.transform(), one.level(), 0, one.inverted()});
  behind.propose(may_be_still ? Effort::quick : effort);
  if (may_be_still)
    behind.drop_if(Verdict::minor_motion, [&](const Candidate& one) {
      return !content.outweighed_by(one.transform(), one.inverted());
    });
  const Outcome outcome = choose_among(behind, pair);
  return is_no_match(outcome) || (may_be_still && behind.trusted().empty()) ? std::nullopt
                                                                            : std::optional(outcome);
}

Outcome register_as_they_are(const FramePair& pair, Effort effort) {
  Candidates plain(pair, pair);
  plain.propose(Effort::quick);
  if (const std::optional<Outcome> outcome = register_behind_static_content(plain, effort)) return *outcome;
  plain.propose(effort);
  return choose_among(plain, pair);
}

Outcome with_matched_tones(const FramePair& pair, Outcome outcome) {
  auto* found = std::get_if<Registration>(&outcome);
  // A transform that moves whole pixels is exact already.
  if (found == nullptr || found->inverted || found->transform.snapped(pair.moving.bounds(), 0))
    return outcome;
  if (found->misfit > parallax_misfit && found->defocus < Refined::clear_defocus) return outcome;
  ToneMapping tones(pair);
  for (int round = 0; round < most_tone_rounds; ++round) {
    const std::optional<FramePair> mapped = tones.mapped(found->transform);
    if (!mapped) break;
    Candidate again(*mapped,
                    {found->transform, std::min(pair.level_with(measurable_count), level_when_near)});
    again.finish(*mapped);
    const Refined& better = again.refined();
    if (!better.error || pair.broken_limit(better.transform) ||
        better.error > tone_error_growth * found->error.value_or(HUGE_VAL))
      break;
    const double step = pair.distance(found->transform, better.transform);
    static_cast<Refined&>(*found) = better;
    if (pair.explanation != nullptr) pair.explanation->refined_with_matched_tones = true;
    if (step < std::max(settled_step, settled_share_of_misfit * better.misfit.value_or(0))) break;
  }
  return outcome;
}

Outcome concluded(const FramePair& pair, const Outcome& outcome) {
  const auto* failure = std::get_if<Failure>(&outcome);
  if (failure == nullptr) return with_matched_tones(pair, outcome);
  if (pair.explanation != nullptr) pair.explanation->result = *failure;
  return outcome;
}

// For frames whose exposures are too far apart to match as they are.
Outcome register_with_matched_tones(const FramePair& pair) {
  ToneMapping tones(pair);
  const std::optional<FramePair> mapped = tones.mapped(std::nullopt);
  if (!mapped) return Failure::no_match;
  const std::size_t earlier = pair.explanation != nullptr ? pair.explanation->searches.size() : 0;
  Outcome outcome = register_as_they_are(*mapped, Effort::usual);
  if (pair.explanation != nullptr)
    for (Search& search : std::span(pair.explanation->searches).subspan(earlier)) search.tones_matched = true;
  return outcome;
}

}  // namespace

Outcome register_pair(const FramePair& pair, Effort effort) {
  Outcome outcome = register_as_they_are(pair, effort);
  // With no transform, tones are matched by the histograms of whole frames, which must be of similar size to
  // show much the same.
  const auto [fewer, more] = std::minmax({pair.fixed.count(), pair.moving.count()});
  if (is_no_match(outcome) && effort == Effort::thorough && more < 4 * fewer)
    outcome = register_with_matched_tones(pair);
  return concluded(pair, outcome);
}

Outcome register_near(const FramePair& pair, const Transform& expected) {
  Candidates candidates(pair, pair);
  candidates.consider("expected", {expected, std::min(pair.search_level(), level_when_near)});
  return concluded(pair, choose_among(candidates, pair));
}

Failure diagnose(const FramePair& pair) {
  if (pair.model == models::perspective && pair.reach == HUGE_VAL) return Failure::no_match;
  FramePair loose = pair;
  loose.model = models::perspective;
  loose.reach = HUGE_VAL;
  loose.min_overlap = 0;
  const Outcome outcome = register_as_they_are(loose, Effort::usual);
  const auto* found = std::get_if<Registration>(&outcome);
  if (found == nullptr) return Failure::no_match;
  return pair.broken_limit(found->transform)
      .value_or(pair.model.includes(found->model) ? Failure::no_match : Failure::richer_motion);
}

}  // namespace correlate::registration
