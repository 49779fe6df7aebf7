// A difference counts in units of what is usual where the pictures have as much detail. Changes are found on
// a reduced picture, and then each is outlined as finely as the source allows.
#include "retouch/changes.h"

#include <ranges>

#include "blend/labelling.h"
#include "blend/membrane.h"
#include "core/quantile.h"
#include "image/morphology.h"

namespace correlate::retouch {
namespace {

// The most pixels that are compared, and the most cells that are labelled at once.
constexpr std::size_t most_compared_pixels = 3'000'000, most_change_cells = 300'000;
// All in squares of the usual difference. Keeping a cell costs its evidence, up to a limit, and taking it
// costs `change_cost`. The outline costs so much on either side.
constexpr float most_change_evidence = 400, change_cost = 14, change_outline_cost = 24;
// As a share of the range of values: what rounding to 8 bits may leave.
constexpr float least_difference = 0.0015F;
// Blur and compression spread this share of a difference over the pixels beside it.
constexpr float halo_share = 0.55F;
// A value this near to black or white may be clipped, and its difference counts by this share.
constexpr float clipped_margin = 0.04F, clipped_certainty = 0.25F;
// No more than this is put down to clipping.
constexpr float most_clipped = 0.12F;
// The usual difference is measured for so many ranges of detail.
constexpr int detail_bins = 12;

// How much detail is near each pixel. Only what both have counts, or a new thing's own edges would excuse it.
Raster detail_of(const Raster& one, const Raster& other) {
  const auto own = [](const Raster& picture) {
    return blurred(blend::distances(picture, blurred(picture, 4)), 4);
  };
  return spread(combined(std::ranges::min, own(one), own(other)), 2);
}

// The usual difference, which is `base` on plain ground, and `slope` times the detail where that is more.
struct Tolerance {
  Tolerance(const Raster& differences, const Raster& detail, const Raster& shared, float least)
      : base(least) {
    constexpr int samples = 24'000;
    std::vector<std::pair<float, float>> all;
    for (int i = 0; i < samples; ++i)
      if (const auto [x, y] = scattered_in(shared.bounds(), i); *shared.at(0, x, y) > 0)
        all.emplace_back(*detail.at(0, x, y), *differences.at(0, x, y));
    std::ranges::sort(all, {}, &std::pair<float, float>::first);
    std::vector<std::pair<float, float>> bins;
    for (std::size_t bin = 0; bin < detail_bins && all.size() >= detail_bins; ++bin) {
      const std::span own(all.begin() + static_cast<std::ptrdiff_t>(all.size() * bin / detail_bins),
                          all.size() / detail_bins);
      std::vector<float> values(own.size());
      std::ranges::transform(own, values.begin(), &std::pair<float, float>::second);
      bins.emplace_back(own[own.size() / 2].first, quantile(values, 1, 2));
    }
    if (bins.empty()) return;
    // Medians of the plainer half and of the busier, so that a large change in one range does not count.
    std::vector<float> bases, slopes;
    for (const auto& [busy, usual] : std::span(bins).first(detail_bins / 2)) bases.push_back(usual);
    // Nor can plain ground differ more than busy ground does, unless most of it has changed, as a sky may.
    base = std::max(std::min(quantile(bases, 1, 2),
                             std::ranges::min(std::span(bins).last(detail_bins / 2) | std::views::values)),
                    least);
    for (const auto& [busy, usual] : std::span(bins).last(detail_bins / 4))
      slopes.push_back(usual / (busy + least));
    slope = quantile(slopes, 1, 2);
  }

  float base, slope = 0;
};

// The target, with the blur that brings it nearest to the source.
Raster as_soft_as(const Raster& target, const Raster& source, const Raster& shared) {
  Raster best = target;
  float least = HUGE_VALF;
  const Raster busy =
      premultiplied(blend::distances(target, blurred(target, 2)), with_weights(shared, shared));
  for (const int radius : {0, 1, 2, 4, 8}) {
    const Raster soft = radius == 0 ? target : blurred(target, radius);
    const float usual = blend::usual_value(blend::distances(soft, source), busy);
    if (usual >= least) break;
    std::tie(best, least) = std::pair(soft, usual);
  }
  return best;
}

// For each channel, less than 1 where the source is as dark or as light as it gets. Its colours may have been
// clipped there, which no colour map undoes.
Raster certainty_of(const Raster& source) {
  const Raster certainty = extended(source, source.bounds());
  for (int c = 0; c < source.channels(); ++c) {
    std::vector<float> values{*source.at(c, source.bounds().x, source.bounds().y)};
    for (int i = 0; i < 2000; ++i)
      if (const Point at = scattered_in(source.bounds(), i); source.weight(at) > 0.5F)
        values.push_back(*source.at(c, at.x, at.y));
    const float low = quantile(values, 1, 50), high = quantile(values, 49, 50);
    update(certainty.plane(c), [low, high](float& value) {
      const bool clipped = (low < clipped_margin && value < low + clipped_margin) ||
                           (high > 1 - 2 * clipped_margin && value > high - clipped_margin);
      value = clipped ? clipped_certainty : 1;
    });
  }
  return certainty;
}

// A broad, faint change shows in the blurred difference, and a small one in the pixels.
Raster evidence_of_change(const Raster& sharp_target, const Raster& source, const Raster& certainty,
                          const Raster& shared) {
  const Raster target = as_soft_as(sharp_target, source, shared), detail = detail_of(target, source);
  const float least =
      least_difference * std::max(range_of(grey_of(target)), range_of(grey_of(source))) + 1e-30F;
  const Raster evidence = zeros(shared.bounds());
  // A source that is a copy of the target's own pixels has no noise to average out, and no halo.
  const bool is_copy = blend::usual_value(blend::distances(target, source),
                                          combined(std::multiplies(), detail, shared)) <= least;
  for (const int radius : {is_copy ? 0 : 1, 8}) {
    const float halo = radius > 0 ? halo_share : 0;
    const Raster differences = blurred(blend::differences(target, source, shared), radius);
    update(differences, [](float& value) { value = std::abs(value); });
    const Tolerance tolerance(lightest_of(differences), detail, shared, least);
    update(
        differences, [](float& value, float share) { value = std::max(value * share, value - most_clipped); },
        certainty);
    const Raster sizes = lightest_of(differences);
    update(
        evidence,
        [tolerance, halo](float& most, float size, float beside, float busy, float weight) {
          const float ratio = std::max(size - halo * beside, 0.0F) / (1 - halo) /
                              std::max(tolerance.base, tolerance.slope * busy);
          most = std::max(most, weight * std::min(ratio * ratio, 4 * most_change_evidence));
        },
        sizes, spread(sizes, 2 + radius / 2.0), detail, shared);
  }
  return evidence;
}

// `allowed` is a mask of the same cells.
Raster cut_out(const Raster& evidence, const Raster& allowed, const Control& control) {
  const blend::Costs costs{
      {combined([](float square) { return std::min(square, most_change_evidence); }, evidence),
       combined([](float may) { return may > 0 ? change_cost : HUGE_VALF; }, allowed)},
      [](int, int, Point) { return change_outline_cost; }};
  return cheapest_labelling(evidence.bounds(), costs, control).mask_of(1, evidence.bounds());
}

// Parts of a new thing may happen to look like what they cover. Those that it encloses are taken too, unless
// they are larger than it.
void close_gaps(const Raster& mask) {
  const Rect& all = mask.bounds();
  const double size = area_of(mask);
  for (const std::vector<Point>& gap : components_of(complement(mask))) {
    const bool enclosed =
        std::ranges::all_of(gap, [&](Point at) { return all.grown(-1).contains({at.x, at.y, 1, 1}); });
    if (!enclosed || static_cast<double>(gap.size()) > size) continue;
    for (const Point at : gap) *mask.at(0, at.x, at.y) = 1;
  }
}

}  // namespace

Reduced membrane_outside(const Reduced& differences, const Raster& excluded, float usual,
                         std::size_t most_cells) {
  const Raster& all = differences.raster;
  const int times = level_within(all.bounds(), most_cells);
  const Raster known = with_weights(all, premultiplied(complement(excluded), all));
  return {blend::membrane(halved(known, times), usual), differences.level + times};
}

void Recolouring::apply(const Raster& source, int level) const {
  map.apply(source);
  if (offsets)
    update(source, [](float& value, float more) { value += more; }, offsets->in(source.bounds(), level));
}

Overlay changes_in(const Pairing& pairing, const Recolouring& recolouring, const Rect& area,
                   const Control& control) {
  const Rect all = pairing.overlap();
  const int fine = std::max(level_within(all, most_compared_pixels),
                            static_cast<int>(std::log2(std::max(1.2 * pairing.source_pixel(), 1.0))));
  const Raster target = pairing.target_in(all, fine), source = pairing.source_in(all, fine);
  const Raster certainty = certainty_of(source);
  recolouring.apply(source, fine);
  // Resampling mixes the outermost pixels with what lies beyond.
  const Raster shared = eroded(shared_pixels(target, source), pairing.warp.whole_pixel_shift() ? 0 : 1);
  const Raster evidence = evidence_of_change(target, source, certainty, shared).cropped(at_level(area, fine));
  control.tell(Phase::correlating, 0.7);

  const int times = std::max(level_within(evidence.bounds(), most_change_cells), 1);
  const Raster coarse = halved(evidence, times);
  Overlay changes;
  for (const std::vector<Point>& cells :
       components_of(dilated(cut_out(coarse, ones(coarse.bounds()), control), 3))) {
    Rect bounds;
    for (const Point at : cells) bounds = enclosure(bounds, {at.x, at.y, 1, 1});
    const Raster near = zeros(bounds.grown(1));
    for (const Point at : cells) *near.at(0, at.x, at.y) = 1;
    const Rect box = intersection(at_level_zero(near.bounds(), times), evidence.bounds());
    const int coarser = std::min(level_within(box, most_change_cells), times);
    const Raster own = halved(evidence.cropped(box), coarser);
    const Raster mask = cut_out(own, above(Reduced{near, times}.in(own.bounds(), coarser), 0.5F), control);
    close_gaps(mask);
    const Reduced outline{extended(mask, mask.bounds().grown(1)), fine + coarser};
    const Rect pixels = intersection(at_level_zero(bounds_within(mask).grown(1), outline.level), area);
    if (bounds_within(mask).empty() || pixels.empty()) continue;
    const Raster alpha =
        combined([](float share) { return std::clamp(3 * share - 1, 0.0F, 1.0F); }, outline.in(pixels));
    changes.add(with_weights(ones(pixels), alpha));
  }
  return changes;
}

}  // namespace correlate::retouch
