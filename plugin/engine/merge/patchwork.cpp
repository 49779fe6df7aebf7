#include "merge/patchwork.h"

#include "blend/coarse_bands.h"
#include "image/filters.h"

namespace correlate::merge {
namespace {

// A seam costs the first for each cell beside it, and the second for each squared standard deviation by which
// its sides differ there. Cutting through a thing that has moved costs the third.
constexpr float seam_cost = 0.03F, disagreement_cost = 0.02F, most_seam_cost = 30;
// For a cell in or beside which the frame has no pixels. Half of them will do.
constexpr float rim_cost = 200;
// A frame's weight where the owner may turn out to have no pixel at full size.
constexpr float least_weight = 1e-12F;
// A smaller change of a tone is not worth making.
constexpr float negligible_gain = 5e-4F;
// This is added to tones, so that noise about black makes no ratio. A ratio whose logarithm is the second has
// half the weight, since it may be of two different things.
constexpr float black_tone = 0.02F, largest_ratio = 0.2F;
// That of a pixel whose darkest colour is 0.96.
constexpr float burnt_whiteness = 0.8F;
// Large ratios, and those near black, are taken out only in part. So it is done again while the logarithm of
// the largest correction is over the second number.
constexpr int most_seam_rounds = 3;
constexpr float settled_ratio = 0.04F;
// The widest band of the blend across a seam has about so many cells along a frame's side.
constexpr int widest_bands = 3;

// From 0 to 1, so gently that a gain which follows it shows no contour. As in tones.cl.
float whiteness(const Raster& picture, Point at) {
  float darkest = HUGE_VALF;
  for (int c = 0; c < picture.channels(); ++c) darkest = std::min(darkest, *picture.at(c, at.x, at.y));
  const float t = std::clamp((darkest - 0.6F) * 2.5F, 0.0F, 1.0F);
  return t * t;
}

Raster interior_of(const Raster& picture, const Rect& canvas) {
  Raster interior(picture.bounds(), 1, false);
  for_each_pixel(picture.bounds(), [&](Point at) {
    float least = 1;
    for_each_pixel(intersection({at.x - 1, at.y - 1, 3, 3}, canvas),
                   [&](Point near) { least = std::min(least, picture.weight(near)); });
    *interior.at(0, at.x, at.y) = least;
  });
  return interior;
}

}  // namespace

Patchwork::Patchwork(Plan& plan, std::size_t cells, bool side_by_side, const Pacing& pacing)
    : thumbnails(plan, cells, 0, pacing),
      model(thumbnails.fit_tones(side_by_side)),
      canvas(at_level(plan.stack.canvas(), plan.level)),
      side(std::max(std::min(plan.stack.frames[plan.stack.reference].size.width,
                             plan.stack.frames[plan.stack.reference].size.height) >>
                        plan.level,
                    1)),
      wrapping(plan.stack, canvas, side / 2),
      plan_(plan) {
  plan.response = model.response;
  for (int index = 0; const Raster& picture : thumbnails.small) {
    pacing.control.check();
    const Rect& area = picture.bounds();
    const Raster& gain = gains.emplace_back(tones::uniform(area, 6, model.gain(index, plan.stack.reference)));
    for_each_row(side_by_side && !model.exact ? area : Rect(), [&](int y) {
      for (int x = area.x; x < area.right(); ++x) {
        const auto factor =
            static_cast<float>(std::exp(-model.shading(thumbnails.place_in(index, {x, y}, plan.level))));
        for (int c = 0; c < gain.channels(); ++c) *gain.at(c, x, y) *= factor;
      }
    });
    tones.emplace_back(picture, area, gain, model);
    interiors_.push_back(interior_of(picture, canvas));
    ++index;
  }
}

void Patchwork::cut(const std::function<float(int, Point)>& cost, const Control& control) {
  const std::vector<Raster>& pictures = thumbnails.small;
  blend::Costs costs{{}, [&](int one, int other, Point at) {
                       if (pictures[one].weight(at) == 0 || pictures[other].weight(at) == 0)
                         return most_seam_cost;
                       return std::min(
                           seam_cost + disagreement_cost * tones[one].disagreement(tones[other], at),
                           most_seam_cost);
                     }};
  for (int index = 0; index < std::ssize(pictures); ++index) {
    const Raster& data = costs.data.emplace_back(pictures[index].bounds(), 1, false);
    for_each_pixel(data.bounds(), [&](Point at) {
      *data.at(0, at.x, at.y) =
          pictures[index].weight(at) == 0
              ? HUGE_VALF
              : cost(index, at) + rim_cost * std::max(1 - 2 * *interiors_[index].at(0, at.x, at.y), 0.0F);
    });
  }
  costs.step = 4 * seam_cost;
  costs.wraps = plan_.stack.wraps;
  owners_ = cheapest_labelling(canvas, costs, control);
}

void Patchwork::for_each_cell(const std::function<void(int, Point)>& visit) const {
  for_each_pixel(canvas, [&](Point at) {
    if (owners_.at(at) != blend::Labelling::none) visit(owners_.at(at), at);
  });
}

void Patchwork::expose(const Raster& factors) {
  for (const Raster& gain : gains) update(gain, [](float& value, float factor) { value *= factor; }, factors);
}

float Patchwork::log_tone_at(int index, int colour, Point at) const {
  const Raster& picture = thumbnails.small[index];
  const float gain = std::lerp(*gains[index].at(colour, at.x, at.y), *gains[index].at(3 + colour, at.x, at.y),
                               whiteness(picture, at));
  return std::log(std::clamp(gain * model.response.tone_of(*picture.at(colour, at.x, at.y)), 0.0F,
                             model.response.ceiling()) +
                  black_tone);
}

// Just beyond its seams a frame shows what the owners do. Further on, it may show what it was cut out for.
Raster Patchwork::ratios_at_seams(int index, const Raster& owned) const {
  const int colours = plan_.stack.colours;
  const Raster near = blurred(owned, 2),
               ratios = with_weights(zeros(owned.bounds(), colours), zeros(owned.bounds()));
  for_each_pixel(owned.bounds(), [&](Point at) {
    const Point cell = wrapping.on_canvas(at);
    if (*near.at(0, at.x, at.y) < 0.02F || thumbnails.small[index].weight(cell) == 0) return;
    // A seam may run along the frame's end, so the cells just within count too.
    int owner = owners_.at(at);
    for (const auto [x, y] : neighbours_of({0, 0}))
      if (owner == index || owner == blend::Labelling::none) owner = owners_.at({at.x + 2 * x, at.y + 2 * y});
    if (owner == index || owner == blend::Labelling::none || thumbnails.small[owner].weight(cell) == 0)
      return;
    float largest = 0;
    for (int c = 0; c < colours; ++c)
      largest = std::max(largest, std::abs(*ratios.at(c, at.x, at.y) =
                                               log_tone_at(index, c, cell) - log_tone_at(owner, c, cell)));
    *ratios.at(colours, at.x, at.y) =
        thumbnails.small[index].weight(cell) / (1 + std::pow(largest / largest_ratio, 4.0F));
  });
  return ratios;
}

// Each frame's ratios to its neighbours are blended band by band, with the owners as weights. So a difference
// across a seam is spread the further, the broader it is.
float Patchwork::hide_seams(const Pacing& pacing) {
  const std::vector<Raster>& pictures = thumbnails.small;
  const int colours = plan_.stack.colours;
  const Rect all = wrapping.widened(canvas);
  blend::CoarseBands bands(all, colours,
                           std::max(2 * widest_bands * std::min(all.width, all.height) / side, 3));
  std::vector<Raster> differences;
  for (int index = 0; index < std::ssize(pictures); ++index) {
    pacing.at(1.0 * index / static_cast<double>(pictures.size()));
    const Rect area = wrapping.widened(pictures[index].bounds());
    const Raster owned = owners_.mask_of(index, area);
    if (differences.emplace_back(); area.empty() || extremes_of(owned).second == 0) continue;
    const Raster ratios = blurred(halved(ratios_at_seams(index, owned)), 4);
    const Rect around = intersection(area.grown(side / 2), all), reduced = at_level(around, 1);
    // A seam is thinner than these cells, and is to decide those that it crosses.
    const Raster known =
        combined([](float weight) { return 4 * weight; }, extended(weights_of(ratios), reduced));
    const Raster difference = doubled(filled_in(with_weights(extended(ratios, reduced), known)), around);
    update(difference, [](float& value, float own) { value *= 1 - own; }, extended(owned, around));
    bands.add(difference, owned);
    wrapping.join_ends(difference);
    differences.back() = difference;
  }
  const Raster blended = bands.blend();
  wrapping.join_ends(blended);
  wrapping.join_poles(blended);
  for (std::size_t index = 0; index < pictures.size(); ++index)
    if (!differences[index].bounds().empty())
      update(
          gains[index], [](float& gain, float wanted, float own) { gain *= std::exp(wanted - own); }, blended,
          differences[index]);
  float largest = 0;
  for (int c = 0; c < colours; ++c) {
    const auto [least, most] = extremes_of(blended.plane(c));
    largest = std::max({largest, most, -least});
  }
  return largest;
}

Raster Patchwork::guide_for(int index) const {
  const Rect area = intersection(at_level(plan_.stack.bounds_of(index), plan_.level).grown(2), canvas);
  const Raster guide = owners_.mask_of(index, area);
  for_each_pixel(area, [&](Point at) {
    const int owner = owners_.at(at);
    if (owner != index &&
        (owner == blend::Labelling::none || *interiors_[owner].at(0, at.x, at.y) < 1 - 1e-6F))
      *guide.at(0, at.x, at.y) = least_weight;
  });
  return guide;
}

// What a frame has clipped stays white, or darkening would turn it grey.
void Patchwork::keep_whites(int index) {
  const Raster& picture = thumbnails.small[index];
  const Raster white(wrapping.widened(picture.bounds()), 1, false);
  for_each_pixel(white.bounds(), [&](Point at) {
    const Point cell = wrapping.on_canvas(at);
    *white.at(0, at.x, at.y) = model.response.ceiling() == 1 && picture.weight(cell) > 0 &&
                                       whiteness(picture, cell) > burnt_whiteness
                                   ? 1
                                   : 0;
  });
  const Raster near_clipped = blurred(white, 40).cropped(picture.bounds());
  const Raster& own = gains[index];
  const Raster lift = combined(
      [](float gain, float near) { return 1 + std::min(2 * near, 1.0F) * std::max(1 / gain - 1, 0.0F); },
      own.plane(1), near_clipped);
  for (int c = 0; c < 3; ++c)
    update(
        own.plane(3 + c), [](float& value, float usual, float more) { value = usual * more; }, own.plane(c),
        lift);
}

void Patchwork::join(const Pacing& pacing) {
  for (int index = 0; index < plan_.stack.count(); ++index)
    if (!gains[index].bounds().empty()) keep_whites(index);
  for (int round = 0; round < most_seam_rounds && !model.exact; ++round)
    if (hide_seams(pacing.part(1.0 * round / most_seam_rounds, (round + 1.0) / most_seam_rounds)) <
        settled_ratio)
      break;
  const bool rendered = !std::ranges::equal(plan_.response.values(), model.response.values());
  for (int index = 0; index < plan_.stack.count(); ++index) {
    Guidance& guidance = plan_.frames[index];
    if (plan_.stack.bounds_of(index).empty()) continue;
    guidance.influence = guidance.guide = guide_for(index);
    bool changed = rendered;
    for (int c = 0; c < gains[index].channels() && !gains[index].bounds().empty(); ++c) {
      const auto [least, most] = extremes_of(gains[index].plane(c));
      changed |= std::max(most - 1, 1 - least) > negligible_gain;
    }
    if (changed && !gains[index].bounds().empty()) guidance.gains = gains[index];
  }
}

}  // namespace correlate::merge
