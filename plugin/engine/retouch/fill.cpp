#include "retouch/fill.h"

#include <map>

#include "blend/labelling.h"
#include "blend/membrane.h"
#include "image/morphology.h"
#include "resample/resample.h"

namespace correlate::retouch {
namespace {

// All are for a cell, where a seam through the usual disagreement costs 1: a seam as such, changing more than
// the hole, and using a donor beyond the part that it suits.
constexpr float fill_seam_cost = 0.3F, least_spill_cost = 0.05F, unsuited_cost = 0.1F;
// Spilling costs 1 around a hole that is so many pixels thick, or short seams would swallow what lies between
// letters.
constexpr double thin_hole = 20;
// Beside the hole, a pixel that would change by less than this share of the contrast is left as it is.
constexpr float unchanged_share = 0.002F;
// Light usually differs around a hole by less than this share of its brightness. To follow more would smear
// things.
constexpr float uneven_light_share = 0.025F;
// As `blurred` takes it: for cells of one pixel, and at most.
constexpr int fade_radius = 6, widest_fade_radius = 100;

View matched_to(const Site& site, const Donor& donor, const Ground& ground) {
  const View view = ground.view(intersection(donor.pose.bounds_of(site.box).grown(2), ground.rect()));
  const Raster picture = resampled(view.picture, donor.pose, site.box).without_weights(),
               seen = resampled(view.known, donor.pose, site.box);
  const Raster known = above(premultiplied(seen, seen), 0.999F);
  const Raster shared =
      combined(std::multiplies(), known.cropped(donor.suits), site.around.known.cropped(donor.suits));
  const int level = site.level + 1;
  const Raster differences =
      halved(blend::differences(site.around.picture, picture, extended(shared, site.box)), level);
  for (int c = 0; c < picture.channels(); ++c) {
    const float median = blend::usual_value(differences.plane(c), weights_of(differences));
    update(differences.plane(c), [median](float& value) { value -= median; });
    update(picture.plane(c), [median](float& value) { value += median; });
  }
  const float brightness = std::abs(blend::usual_value(grey_of(site.around.picture), site.around.known));
  const Raster light =
      blend::membrane(differences, std::min(blend::usual_size(differences), uneven_light_share * brightness));
  update(picture, [](float& value, float more) { value += more; }, enlarged(light, site.box, level));
  return {picture, known};
}

// Label 0 is the scene as it is, and the others are the donors.
blend::Labelling cut_between(std::span<const View> views, std::span<const Donor> donors, const Site& site,
                             const Control& control) {
  const Raster hole = dilated(above(halved(site.hole, site.level)), std::min(site.level, 1));
  const auto spill_cost = static_cast<float>(
      std::clamp<double>(std::pow(thin_hole / thickness_of(site.hole), 3), least_spill_cost, 2));
  const Rect& cells = hole.bounds();
  blend::Costs costs{{combined([](float inside) { return inside > 0 ? HUGE_VALF : 0; }, hole)}, {}};
  for (std::size_t index = 0; index < donors.size(); ++index) {
    const Rect suits = at_level(donors[index].suits, site.level);
    const Raster& own = costs.data.emplace_back(extended(halved(views[index + 1].known, site.level), cells));
    for_each_pixel(cells, [&](Point at) {
      const Rect cell{at.x, at.y, 1, 1};
      float& value = *own.at(0, at.x, at.y);
      value = *hole.at(0, at.x, at.y) > 0                       ? 0
              : value > 0.99F && cells.grown(-2).contains(cell) ? spill_cost
                                                                : HUGE_VALF;
      if (!suits.contains(cell))
        value += suits.grown(cells.width / 8).contains(cell) ? unsuited_cost : HUGE_VALF;
    });
  }
  std::map<std::pair<int, int>, Raster> disagreements;
  for (int one = 0; one < std::ssize(views); ++one) {
    for (int other = one + 1; other < std::ssize(views); ++other) {
      const Raster distances = blend::distances(views[one].picture, views[other].picture);
      disagreements[{one, other}] =
          halved(one == 0 ? combined(std::multiplies(), distances, views[0].known) : distances, site.level);
    }
  }
  const Raster& first = disagreements.at({0, 1});
  const float usual = blend::usual_value(first, above(halved(site.around.known, site.level), 0.99F)) +
                      extremes_of(first).second / 50 + 1e-20F;
  costs.seam = [&](int one, int other, Point at) {
    return fill_seam_cost +
           std::min(*disagreements.at(std::minmax(one, other)).at(0, at.x, at.y) / usual, 1e3F);
  };
  return cheapest_labelling(cells, costs, control);
}

// Of each label, at full size. They add up to 1, and in the hole the scene has none.
std::vector<Raster> shares_of(const blend::Labelling& labelling, std::span<const View> views,
                              const Site& site) {
  std::vector<Raster> shares{ones(site.box)};
  for (int label = 1; label < std::ssize(views); ++label) {
    const Raster mask = labelling.mask_of(label, labelling.area);
    shares.push_back(
        combined([](float own, float known, float inside) { return own * std::max(known, inside); },
                 site.level > 0 ? enlarged(mask, site.box, site.level) : blurred(mask, 1), views[label].known,
                 site.hole));
    update(shares[0], [](float& rest, float share) { rest -= share; }, shares.back());
  }
  update(
      shares[1], [](float& share, float rest, float inside) { share += rest * inside; }, shares[0],
      site.hole);
  update(shares[0], [](float& rest, float inside) { rest *= 1 - inside; }, site.hole);
  return shares;
}

}  // namespace

Raster fill_from(std::span<const Donor> donors, const Site& site, const Ground& ground,
                 const Control& control) {
  if (donors.empty())
    return with_weights(filled_in(with_weights(site.around.picture, site.around.known)), site.hole);
  std::vector<View> views{site.around};
  for (const Donor& donor : donors) views.push_back(matched_to(site, donor, ground));
  const blend::Labelling labelling = cut_between(views, donors, site, control);

  const std::vector<Raster> shares = shares_of(labelling, views, site);
  const Raster picture = zeros(site.box, site.around.picture.channels());
  for (std::size_t label = 0; label < views.size(); ++label)
    update(
        picture, [](float& sum, float value, float share) { sum += share * value; }, views[label].picture,
        shares[label]);

  // Fine detail changes over at the seam, and what is broader fades across it, so that no step is left.
  const int radius = std::min(fade_radius << 2 * site.level, widest_fade_radius);
  const Raster joined = extended(picture, site.box), alpha = extended(site.hole, site.box);
  const Raster settled = combined(std::plus(), site.around.known, site.hole);
  for (std::size_t label = 0; label < views.size(); ++label) {
    const Raster broad = blurred(blend::differences(views[label].picture, joined,
                                                    combined(std::multiplies(), views[label].known, settled)),
                                 radius / 2),
                 wide = blurred(shares[label], radius);
    update(
        picture, [](float& sum, float value, float now, float before) { sum += (now - before) * value; },
        broad, wide, shares[label]);
    if (label == 0)
      update(
          alpha,
          [](float& shown, float own, float known) { shown = std::max(shown, own < 0.98F ? known : 0); },
          wide, site.around.known);
  }
  update(
      alpha,
      [least = unchanged_share * range_of(grey_of(joined))](float& shown, float change, float inside) {
        shown = change > least ? shown : inside;
      },
      blend::distances(picture, site.around.picture), site.hole);
  return with_weights(picture.cropped(bounds_within(alpha)), alpha.cropped(bounds_within(alpha)));
}

}  // namespace correlate::retouch
