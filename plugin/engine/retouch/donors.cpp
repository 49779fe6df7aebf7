#include "retouch/donors.h"

#include <ranges>

#include "correlate/peaks.h"
#include "image/morphology.h"

namespace correlate::retouch {
namespace {

// Donors are sought so many times the site's size away, and at least so many pixels.
constexpr double reach_per_size = 2.2;
constexpr int least_reach = 64;
// Squared differences favour smooth places, so the strength of the texture is compared too, as Newson and
// others do. This is its factor beside brightness.
constexpr float texture_factor = 4;
// A donor's inside should be like what the surroundings suggest, or a bird could come with a piece of sky.
constexpr float inside_weight = 0.04F;
// It counts by this where it has colours that the rim lacks: enough to keep a neighbouring thing out, but not
// a wire that crosses the hole.
constexpr float foreign_weight = 0.3F;
// So many of the best places are compared at full size, and the best of those stretched.
constexpr int rivals_for_site = 10, stretched_rivals = 3;
// A donor's cost grows by this, times the square of the logarithm of its texture's relative strength.
// Seams and stretching soften it, so a little more is best.
constexpr double strength_cost = 5, best_strength = 1.15;
// Its cost in the search counts as at most so many times its misfit, so that an exact fit wins.
constexpr double most_rough_cost = 6;
// Its cost also grows by this, times the square of its foreign share.
constexpr double foreign_cost = 30;
// A donor for half of the site, or for a quarter, is kept if it costs under this share of the best one's
// there.
constexpr double better_half = 0.5, better_quarter = 0.3;

// A colour without its brightness, as a point in a plane.
Spot chroma_of(float red, float green, float blue) {
  return {0.408 * (red - green), 0.236 * (red + green - 2 * blue)};
}

// The direction in which the picture's chroma varies most.
Spot main_chroma(const Raster& picture) {
  constexpr int samples = 400;
  Spot sum, squares;
  for (int i = 0; i < samples && picture.channels() == 3; ++i) {
    const auto [x, y] = scattered_in(picture.bounds(), i);
    const Spot chroma = chroma_of(*picture.at(0, x, y), *picture.at(1, x, y), *picture.at(2, x, y));
    sum += chroma;
    squares += chroma * chroma;
  }
  return std::polar(1.0, std::arg(squares - sum * sum / double{samples}) / 2);
}

// Brightness, chroma along `axis`, and the strength of the texture, once the picture is halved so many times.
Raster features_of(const Raster& picture, Spot axis, int times) {
  const auto weighted = [&](const Raster& plane) {
    return picture.weighted() ? with_weights(plane, weights_of(picture)) : plane;
  };
  const Raster grey = weighted(grey_of(picture)), small = halved(picture, times);
  const Raster detail = combined([](float own, float mean) { return texture_factor * std::abs(own - mean); },
                                 grey, blurred(grey, 6));
  const int last = small.channels() - 1;
  const std::array planes{
      grey_of(small),
      combined([axis](float red, float green,
                      float blue) { return static_cast<float>(inner(chroma_of(red, green, blue), axis)); },
               small.plane(0), small.plane(last / 2), small.plane(last)),
      blurred(halved(weighted(detail), times), 8)};
  Raster features(small.bounds(), 3, false);
  for (int c = 0; c < 3; ++c)
    update(features.plane(c), [](float& to, float from) { to = from; }, planes.at(c));
  return picture.weighted() ? filled_in(with_weights(features, weights_of(small))) : features;
}

Raster as_raster(ScoreMap& map) {
  return {map.placements(), map.memory()};
}

// The cheapest placement, which is then taken out with those around it.
std::optional<Point> take_cheapest(const Raster& costs) {
  const Rect& all = costs.bounds();
  const float least = extremes_of(costs).first;
  for (int y = all.y; y < all.bottom() && least < HUGE_VALF; ++y) {
    const std::span<float> row = costs.row(0, y);
    if (const auto found = std::ranges::find(row, least); found != row.end()) {
      const Point at{all.x + static_cast<int>(found - row.begin()), y};
      update(costs.cropped(intersection(Rect{at.x, at.y, 1, 1}.grown(3), all)),
             [](float& cost) { cost = HUGE_VALF; });
      return at;
    }
  }
  return std::nullopt;
}

}  // namespace

DonorSearch::DonorSearch(const Ground& ground, const Site& site) : ground_(ground), site_(site) {
  // The texture is measured one level finer than the rest.
  const int base = std::max(site.level - 1, 0), times = site.level - base;
  const int reach = std::max(static_cast<int>(reach_per_size * std::sqrt(site.box.area())), least_reach);
  const View view = ground.view(intersection(site.box.grown(reach), ground.rect()), base);
  const Spot axis = main_chroma(view.picture);
  const Raster features = features_of(view.picture, axis, times);
  window_ = features.bounds();
  features_ = features.prepared();
  const Raster small = halved(view.picture, times);
  const int last = small.channels() - 1;
  foreign_ =
      combined([&](float red, float green, float blue) { return site.colours.excess_of({red, green, blue}); },
               small.plane(0), small.plane(last / 2), small.plane(last))
          .prepared();
  obstacles_ = above(halved(complement(view.known), times)).prepared();

  const Raster own =
      features_of(halved(with_weights(site.around.picture, site.around.known), base), axis, times);
  const Raster hole = halved(site.hole, site.level);
  // Refining may move a donor by nearly a cell, and halving has made the hole a cell wider.
  footprint_ = above(hole).prepared();
  const Raster weights =
      combined([](float known, float inside) { return known + inside_weight * inside; },
               halved(combined(std::multiplies(), site.around.known, site.nearness), site.level), hole);
  const Rect& cells = own.bounds();
  placements_ = map_placements(Extent::valid, window_.size(), cells.size());
  for (const Rect& quarter : cut(cells, {divide_up(cells.width, 2), divide_up(cells.height, 2)})) {
    const Raster pattern = with_weights(own, extended(weights.cropped(quarter), cells));
    const double weight = pattern.total_weight();
    quarters_.push_back({quarter, weight > 0 ? pattern.prepared() : nullptr, weight});
  }
}

void DonorSearch::correlate(Correlator& correlator, const Control& control) {
  if (placements_.empty()) return;
  const auto sums_of = [&](const SharedLayer& layer) {
    ScoreMap map = rough_map(correlator, {layer, footprint_, Measure::raw, Channels::luminance, 0},
                             placements_, control);
    return as_raster(map);
  };
  const Raster barred = above(sums_of(obstacles_), 0.5F);
  choice_ = 1 - area_of(barred) / static_cast<double>(placements_.area());
  base_costs_ =
      combined([](float is_barred,
                  float sum) { return is_barred > 0 ? HUGE_VALF : foreign_weight * std::max(sum, 0.0F); },
               barred, sums_of(foreign_));
  for (Quarter& quarter : quarters_) {
    if (!quarter.pattern || choice_ == 0) continue;
    ScoreMap map =
        rough_map(correlator, {features_, quarter.pattern, Measure::difference, Channels::color, 0},
                  placements_, control, Method::repeated);
    quarter.costs = combined([sum = 3 * static_cast<float>(quarter.weight)](
                                 float score) { return sum * (1 - score) * (1 - score); },
                             as_raster(map));
  }
}

Raster DonorSearch::costs_of(unsigned quarters) const {
  const Raster costs =
      combined([share = static_cast<float>(std::popcount(quarters)) / 4](float cost) { return share * cost; },
               base_costs_);
  for (std::size_t index = 0; index < quarters_.size(); ++index)
    if ((quarters >> index & 1U) != 0 && quarters_[index].pattern)
      update(costs, [](float& sum, float cost) { sum += cost; }, quarters_[index].costs);
  return costs;
}

Point DonorSearch::offset_of(Point placement) const {
  const Rect cells = at_level(site_.box, site_.level);
  return {(window_.x + placement.x - cells.x) * (1 << site_.level),
          (window_.y + placement.y - cells.y) * (1 << site_.level)};
}

std::vector<Donor> DonorSearch::best() const {
  if (choice_ == 0) return {};
  constexpr unsigned all = 15;
  const Raster costs = costs_of(all), rest = extended(costs, placements_);
  double weight = 0;
  for (const Quarter& quarter : quarters_) weight += quarter.weight;
  struct Rival {
    Point placement;
    Donor donor;
    double rough_cost;

    [[nodiscard]] double cost() const {
      return (std::min(rough_cost / 2, most_rough_cost * donor.misfit) + donor.misfit) *
             (1 + strength_cost * std::pow(std::log(donor.strength / best_strength), 2)) *
             (1 + foreign_cost * donor.foreign * donor.foreign);
    }
  };
  const DonorFit fit(ground_, site_, site_.box);
  std::vector<Rival> rivals;
  for (std::optional<Point> at; rivals.size() < rivals_for_site && (at = take_cheapest(rest));)
    rivals.push_back({*at, fit.shifted(offset_of(*at)), *costs.at(0, at->x, at->y) / weight});
  if (rivals.empty()) return {};
  std::ranges::stable_sort(rivals, {}, &Rival::cost);
  for (Rival& rival : rivals | std::views::take(stretched_rivals)) rival.donor = fit.stretched(rival.donor);
  const Rival winner = std::ranges::min(rivals, {}, &Rival::cost);
  const double gained = winner.donor.misfit / (fit.shifted(offset_of(winner.placement)).misfit + 1e-60);

  std::vector<Donor> donors{winner.donor};
  unsigned served = 0;
  for (const unsigned part : {3U, 12U, 5U, 10U, 1U, 2U, 4U, 8U}) {
    if (quarters_.size() < 4 || (part & served) == part) continue;
    const Raster own = costs_of(part);
    const double to_beat = gained * *own.at(0, winner.placement.x, winner.placement.y);
    if (!(extremes_of(own).first < (std::popcount(part) > 1 ? better_half : better_quarter) * to_beat))
      continue;
    const Rect suits = intersection(at_level_zero(enclosure(quarters_[std::countr_zero(part)].cells,
                                                            quarters_[std::bit_width(part) - 1].cells),
                                                  site_.level),
                                    site_.box);
    const Donor donor = DonorFit(ground_, site_, suits).shifted(offset_of(take_cheapest(own).value()));
    if (!donor.is_plausible(site_)) continue;
    donors.push_back(donor);
    served |= part;
  }
  return donors;
}

}  // namespace correlate::retouch
