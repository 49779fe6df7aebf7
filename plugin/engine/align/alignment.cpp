#include "align/alignment.h"

#include "geometry/coverage.h"
#include "register/overlap_score.h"
#include "register/tone_mapping.h"

namespace correlate::align {
namespace {

// A layer's flexible warp is fitted to at most this many of its neighbours.
constexpr std::size_t most_partners = 4;
// With `bends_if_better`, bending is tried for a misfit above so many pixels and this share of the layer's
// radius, and must leave at most this share of it.
constexpr double visible_misfit = 1, visible_share = 1.0 / 2000, better_share = 0.7;

Motion motion_of(const Warp& warp) {
  constexpr std::array nested{Motion::shift, Motion::rigid, Motion::similarity, Motion::affine,
                              Motion::perspective};
  if (!warp.is_homography()) return Motion::flexible;
  return nested.at(std::ranges::find(models::nested, MotionModel::simplest_with(warp.nearest_homography())) -
                   models::nested.begin());
}

}  // namespace

Alignment::Alignment(Correlator& correlator, const Layers& given, const Options& chosen,
                     const Control& control)
    : layers(given),
      options(chosen),
      frames(given, chosen.arrangement, correlator.context().budget.pyramids, control),
      warps_(given.places.size()),
      correlator_(correlator),
      control_(control),
      quiet_{control.stop, [this](Phase phase, double) { control_.tell(phase, done_); }} {}

MotionModel Alignment::model() const {
  // In the order of Motion. A move along one axis is measured along both, and then constrained.
  constexpr std::array of_motion{models::shift,       models::rigid,       models::similarity,
                                 models::shift,       models::shift,       models::affine,
                                 models::perspective, models::perspective, models::perspective};
  return options.whole_pixels ? models::shift : of_motion.at(static_cast<int>(options.motion));
}

Transform Alignment::home(int index, int onto) const {
  const Rect &own = layers.places[index], &other = layers.places[onto];
  return Transform::translation(spot_of({own.x - other.x, own.y - other.y}));
}

FramePair Alignment::pair(Frame& fixed, Frame& moving, const Transform& home, int moves) {
  return {{model(), options.motion == Motion::automatic ? whole_pixel_tolerance : 0, home,
           options.max_shift > 0 ? moves * options.max_shift : HUGE_VAL, options.min_overlap},
          correlator_,
          quiet_,
          fixed,
          moving};
}

FramePair Alignment::explained(FramePair pair, int index, int onto) {
  if (options.explained) pair.explanation = &attempts[index].emplace_back(Attempt{onto}).explanation;
  return pair;
}

void Alignment::tell(double done) {
  control_.check();
  control_.tell(Phase::correlating, done_ = std::max(done_, done));
}

Transform Alignment::constrained(int index, const Transform& pose) const {
  if (model() != models::shift) return pose;
  Spot shift = pose.shift();
  if (options.motion == Motion::horizontal) shift.imag(home(index, layers.reference).shift().imag());
  if (options.motion == Motion::vertical) shift.real(home(index, layers.reference).shift().real());
  return Transform::translation(options.whole_pixels ? rounded(shift) : shift);
}

registration::Bent Alignment::bend(int index, const Transform& pose, std::span<const Partner> partners) {
  std::deque<FramePair> pairs;
  std::deque<registration::ToneMapping> tones;
  std::vector<registration::Anchor> anchors;
  for (const auto& [frame, warp, measured] : partners) {
    const FramePair& plain = pairs.emplace_back(pair(frame, frames[index], {}));
    const std::optional<FramePair> mapped =
        measured.inverted ? std::nullopt : tones.emplace_back(plain).mapped(measured.transform);
    anchors.push_back({mapped.value_or(plain),
                       warp,
                       {measured.inverted, true, measured.defocus > Registration::clear_defocus}});
  }
  registration::Bent bent = bend_onto(anchors, pose);
  if (bent.warp.deviation() < whole_pixel_tolerance) bent.warp = pose;
  return bent;
}

Lazy<double> Alignment::score_of(int index, const Partner& partner, const Transform& from_partner) {
  const Raster fixed = partner.frame.level(0), moving = frames[index].level(0);
  const Lazy<double> score([=, warp = warps_[index], partner_warp = partner.warp] {
    const auto bent = [&](Spot spot) { return warp.backward(partner_warp.forward(spot)); };
    return (warp.is_homography() && partner_warp.is_homography()
                ? overlap_score(fixed, moving, from_partner, Measure::normalized)
                : remapped_score(fixed, moving, bent, Measure::normalized))
        .score;
  });
  const std::size_t bytes = moving.bytes();
  const std::size_t budget = correlator_.context().budget.scores;
  postponed_.emplace_back(score, bytes);
  for (postponed_bytes_ += bytes; postponed_bytes_ > budget; postponed_.pop_front()) {
    postponed_.front().first.settle();
    postponed_bytes_ -= postponed_.front().second;
  }
  return score;
}

Placement Alignment::place(int index, const Transform& pose, std::span<const Partner> partners) {
  const Rect& place = layers.places[index];
  const Rect own{0, 0, place.width, place.height};
  const Transform allowed = constrained(index, pose);
  const Spot move = allowed(centre_of(own)) - home(index, layers.reference)(centre_of(own));
  if (options.max_shift > 0 &&
      std::max(std::abs(move.real()), std::abs(move.imag())) > options.max_shift + registration::shift_slack)
    return {Failure::too_far};

  const Partner& partner = partners.front();
  const Registration& measured = partner.measured;
  const Transform& partner_pose = partner.warp.nearest_homography();
  const Transform from_partner =
      allowed.snapped(own, whole_pixel_tolerance).value_or(allowed).inverse().after(partner_pose);
  const Rect shared = covered_part(own, {partner.frame.bounds(), from_partner}).bounds;
  // The options, or a mosaic's global adjustment, may put the layer elsewhere than it was measured to be.
  // That distance adds to the misfit.
  const double strain = partner_pose.inverse().after(allowed).distance_to(measured.transform, shared);
  double misfit = std::hypot(measured.misfit.value_or(measured.error.value_or(0)), strain);
  Warp& warp = warps_[index] = allowed;
  const bool asked = options.motion == Motion::flexible,
             follows = may_bend() && !partner.warp.is_homography();
  if (follows || (asked && misfit > whole_pixel_tolerance) ||
      (options.bends_if_better && misfit > std::max(visible_misfit, visible_share * radius_of(own)) &&
       !allowed.snapped(own, 0))) {
    const registration::Bent bent = bend(index, allowed, partners);
    if (asked || follows || bent.misfit.value_or(misfit) < better_share * misfit) {
      warp = bent.warp;
      misfit = bent.misfit.value_or(misfit);
    }
  }

  const Rect& reference = layers.places[layers.reference];
  const auto on_canvas = [&](const Warp& local) {
    return local.moved(spot_of({place.x, place.y}), spot_of({reference.x, reference.y}));
  };
  const Placement placement{
      std::nullopt,
      on_canvas(warp),
      on_canvas(allowed.similarity_over(shared.empty() ? own : shared)).nearest_homography(),
      motion_of(warp),
      options.scored ? score_of(index, partner, from_partner) : Lazy<double>(),
      misfit};
  if (on_placed) on_placed(index, placement);
  return placement;
}

std::vector<Placement> Alignment::completed(std::vector<Placement> placements) {
  placements[layers.reference].is_reference = true;
  for (auto& [index, own] : attempts) placements[index].attempts = std::move(own);
  return placements;
}

std::vector<Partner> Alignment::partners_of(int index, const PoseGraph& graph,
                                            const std::vector<Placement>& so_far) {
  std::vector<Partner> partners;
  for (const Edge& edge : graph.edges) {
    const int other = edge.fixed + edge.moving - index;
    if ((edge.fixed != index && edge.moving != index) || !graph.poses[other] ||
        partners.size() == most_partners)
      continue;
    // A flexible warp can be fitted only to neighbours whose own warps are known.
    if (may_bend() && so_far[other].failure) continue;
    partners.push_back({frames[other], may_bend() ? warp_of(other) : constrained(other, *graph.poses[other]),
                        edge.measured});
    if (index == edge.fixed) partners.back().measured.transform = edge.measured.transform.inverse();
    if (!may_bend()) break;
  }
  return partners;
}

std::vector<Placement> Alignment::place_all(const PoseGraph& graph, Span span,
                                            const std::function<Failure(int)>& failure_of) {
  std::vector<Placement> all(count(), {Failure::unconnected});
  std::vector<int> order{layers.reference};
  all[order[0]] = {.failure = std::nullopt, .score = 1};
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const Edge& edge : graph.edges) {
      const int index = edge.fixed + edge.moving - order[next];
      if ((edge.fixed != order[next] && edge.moving != order[next]) || !graph.poses[index] ||
          std::ranges::count(order, index) > 0)
        continue;
      order.push_back(index);
      if (const std::vector<Partner> partners = partners_of(index, graph, all); !partners.empty())
        all[index] = place(index, *graph.poses[index], partners);
      tell(span.at(static_cast<double>(order.size()) / count()));
    }
  }
  for (int index = 0; index < count(); ++index)
    if (std::ranges::count(order, index) == 0) all[index] = {failure_of(index)};
  return all;
}

}  // namespace correlate::align
