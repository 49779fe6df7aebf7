#include "register/static_content.h"

#include <numeric>
#include <ranges>

#include "core/quantile.h"
#include "image/filters.h"
#include "resample/resample.h"

namespace correlate::registration {
namespace {

// The most pixels of the level at which static content is looked for.
constexpr std::size_t mask_pixels = 800'000;

// Radii of blurs: what lies between the first two is compared within the third.
struct Band {
  int fine, coarse, window;
};
constexpr Band sharp_band{1, 3, 12}, scene_band{4, 16, 24}, motion_band{4, 100, 18};
// Sharp detail coincides if it correlates this well, and chance leaves less than this share of that.
constexpr float coinciding_correlation = 0.75F, least_static_share = 0.003F;
// Single pixels that stand out are hot, and not noise, if they correlate this well.
constexpr double hot_pixel_correlation = 0.2;
// The scene's detail has this many times the energy of the sharp band's lower quartile, which is noise.
constexpr float scene_energy = 2;
// Frames show different scenes if this share of their detail correlates less than this.
constexpr double contradicted_share = 2.0 / 3;
constexpr float contradicting_correlation = 0.5F;
// A pixel votes for the transform under which its residual is this many times smaller.
constexpr float decisive_ratio = 2;
// Margins that are the same in both frames leave at least this share of the frame between them, and hold at
// most this share of the differing pixels, as a clock does, and few beside those that coincide.
constexpr double least_inside_share = 0.4, margin_changes = 0.02, changes_per_coinciding = 0.1;
// In pixels. Most still scenes prove themselves within this reach of their middle, which saves time.
constexpr int sample_reach = 512;

Raster band_of(const Raster& picture, const Band& band) {
  return band_passed(picture, band.fine, band.coarse);
}

Raster local_mean(const Raster& a, const Raster& b, const Band& band) {
  return blurred(combined(std::multiplies(), a, b), band.window);
}

double total_of(const Raster& raster) {
  double total = 0;
  for (int y = raster.bounds().y; y < raster.bounds().bottom(); ++y)
    total += std::reduce(raster.row(0, y).begin(), raster.row(0, y).end());
  return total;
}

bool share_specks(const Raster& a, const Raster& b) {
  const auto product = [](const Raster& one, const Raster& other) {
    return total_of(combined(std::multiplies(), one, other));
  };
  return product(a, b) > hot_pixel_correlation * std::sqrt(product(a, a) * product(b, b));
}

struct LocalCorrelation {
  LocalCorrelation(const Raster& first, const Raster& second, const Band& band) {
    const Raster a = band_of(first, band), b = band_of(second, band);
    energies = {local_mean(a, a, band), local_mean(b, b, band)};
    correlation =
        combined([](float ab, float aa, float bb) { return ab / (std::sqrt(aa) * std::sqrt(bb) + 1e-30F); },
                 local_mean(a, b, band), energies[0], energies[1]);
  }

  std::array<Raster, 2> energies;
  Raster correlation;
};

float noise_energy(const Raster& picture) {
  const Raster band = band_of(picture, sharp_band), energy = local_mean(band, band, sharp_band);
  std::vector<float> samples;
  for (int y = energy.bounds().y; y < energy.bounds().bottom(); y += 4)
    for (int x = energy.bounds().x; x < energy.bounds().right(); x += 4)
      samples.push_back(*energy.at(0, x, y));
  return quantile(std::move(samples), 1, 4);
}

// The pixels of a row or a column.
struct LineCounts {
  double changed = 0, coinciding = 0;
};

int margin_of(const auto& lines) {
  double total = 0;
  for (const LineCounts& line : lines) total += line.changed;
  LineCounts sum;
  int margin = 0;
  for (int count = 0; const LineCounts& line : lines) {
    sum = {sum.changed + line.changed, sum.coinciding + line.coinciding};
    if (++count; sum.changed > margin_changes * total) break;
    if (line.changed == 0 && sum.changed <= changes_per_coinciding * sum.coinciding) margin = count;
  }
  return margin;
}

// Screenshots have margins that are the same pixel for pixel, even where they are blank.
Rect inside_margins(const Raster& a, const Raster& b, const Raster& coinciding) {
  const Rect& all = a.bounds();
  std::vector<LineCounts> columns(all.width), rows(all.height);
  for (int y = 0; y < all.height; ++y) {
    const std::span<const float> one = a.row(0, all.y + y), other = b.row(0, all.y + y),
                                 same = coinciding.row(0, all.y + y);
    for (int x = 0; x < all.width; ++x)
      for (LineCounts* line : {&columns[x], &rows[y]})
        *line = {line->changed + (one[x] != other[x] ? 1 : 0), line->coinciding + same[x]};
  }
  const int left = margin_of(columns),
            width = std::max(all.width - left - margin_of(columns | std::views::reverse), 0);
  const int top = margin_of(rows),
            height = std::max(all.height - top - margin_of(rows | std::views::reverse), 0);
  Rect inside{all.x + left, all.y + top, width, height};
  // The rows of a list may differ in one narrow column only.
  if (2 * width < all.width) inside = {all.x, inside.y, all.width, height};
  if (2 * height < all.height && 2 * width > all.width) inside = {inside.x, all.y, width, all.height};
  if (inside == all ||
      static_cast<double>(inside.area()) < least_inside_share * static_cast<double>(all.area()))
    return all;
  // A scrollbar moves, but not with the page.
  return intersection(inside, {all.x, all.y, all.width - all.width / 16, all.height});
}

// Of the difference, less what a change of brightness or contrast explains.
Raster local_residual(const Raster& a, const Raster& b, float gain) {
  const Raster difference = with_weights(
      combined([gain](float one, float other) { return one - gain * other; }, a, b), weights_of(a));
  const Raster band = band_of(difference, motion_band);
  return local_mean(band, band, motion_band);
}

// 0 along a field stop, and else 1. A stop leaves all four corners black in both frames, and its long edge
// would outvote a faint subject.
Raster clear_of_field_stop(const Raster& a, const Raster& b) {
  // Black is under this share of the upper quartile. An edge coincides within about this radius of a blur.
  constexpr float black_share = 0.1F;
  constexpr int edge_reach = 40;
  const Rect& all = a.bounds();
  const Raster lighter = blurred(combined(std::ranges::max, a, b), 2);
  std::vector<float> samples(1000);
  for (int i = 0; float& sample : samples) {
    const Point at = scattered_in(all, i++);
    sample = *lighter.at(0, at.x, at.y);
  }
  const float black = black_share * quantile(std::move(samples), 3, 4);
  const bool stopped = std::ranges::all_of(corners_of(all), [&](Spot corner) {
    return lighter.nearest(0, pixel_at(corner).x, pixel_at(corner).y) < black;
  });
  const Raster outside = combined([=](float value) { return stopped && value < black ? 1.0F : 0; }, lighter);
  return combined([](float near) { return near < 0.01F ? 1.0F : 0; },
                  stopped ? blurred(outside, edge_reach) : outside);
}

}  // namespace

StaticContent::StaticContent(const FramePair& pair)
    : pair_(pair),
      level_(level_within(pair.fixed.bounds(), mask_pixels)),
      masked_{masked_frame(pair.fixed), masked_frame(pair.moving)} {
  const Raster a = cleaned(pair.fixed, level_), b = cleaned(pair.moving, level_);
  const Raster coinciding =
      combined([](float correlation) { return correlation > coinciding_correlation ? 1.0F : 0; },
               LocalCorrelation(a, b, sharp_band).correlation);
  inside_ = inside_margins(a, b, coinciding);
  mask_ = combined([](float near) { return near > 0.05F ? 0 : 1.0F; }, blurred(coinciding, 3));
  for (int y = a.bounds().y; y < a.bounds().bottom(); ++y)
    for (int x = a.bounds().x; float& weight : mask_.row(0, y))
      weight *= inside_.contains({x++, y, 1, 1}) ? 1 : 0;
  static_area_ =
      total_of(combined(std::multiplies(), coinciding, clear_of_field_stop(a, b)).cropped(inside_));
  has_detail_ = total_of(coinciding) > least_static_share * static_cast<double>(a.bounds().area()) ||
                share_specks(combined(std::minus(), pair.fixed.level(level_), a),
                             combined(std::minus(), pair.moving.level(level_), b));
}

// Hot pixels are many, and masks around them would take the stars too. Larger frames lose them by reduction.
Raster StaticContent::cleaned(Frame& frame, int level) const {
  return level_ == 0 ? despeckled(frame.level(0)) : frame.level(level);
}

Frame StaticContent::masked_frame(Frame& frame) {
  return Frame::masked(
      frame.bounds(),
      [this, &frame](int level) { return MaskedRaster(cleaned(frame, level), mask_, level_ - level); },
      level_);
}

bool StaticContent::outweighed_by(const Transform& transform, bool inverted) {
  const Raster fixed = masked_[0].level(level_), still = masked_[1].level(level_);
  const Raster moved = resampled(still, transform.inverse().between_levels(level_, level_), fixed.bounds());
  const Raster joint = fixed.weighted_by(still).weighted_by(moved);
  const auto energy = [&](const Raster& side) {
    const Raster band = band_of(with_weights(side, weights_of(joint)), scene_band);
    return total_of(combined(std::multiplies(), band, band)) + 1e-30;
  };
  const auto gain = static_cast<float>(std::sqrt(energy(fixed) / energy(moved)));
  const Raster at_rest = local_residual(joint, still, gain),
               in_motion = local_residual(joint, moved, inverted ? -gain : gain);
  const auto votes = [&](const Raster& better, const Raster& worse) {
    return total_of(combined(
        [](float less, float more, float weight) { return decisive_ratio * less < more ? weight : 0; },
        better, worse, weights_of(joint)));
  };
  const double moves = votes(in_motion, at_rest), stays = votes(at_rest, in_motion);
  return moves > stays + static_area_;
}

bool StaticContent::is_scene(const Candidate& at_rest) {
  const Raster a = pair_.fixed.level(level_).cropped(inside_),
               b = pair_.moving.level(level_).cropped(inside_);
  const LocalCorrelation local(a, b, scene_band);
  const Raster detailed =
      combined([least = std::array{scene_energy * noise_energy(a), scene_energy * noise_energy(b)}](
                   float one, float other) { return one > least[0] && other > least[1] ? 1.0F : 0; },
               local.energies[0], local.energies[1]);
  const double contradicted = total_of(
      combined([](float correlation,
                  float counts) { return std::abs(correlation) < contradicting_correlation ? counts : 0; },
               local.correlation, detailed));
  if (contradicted > contradicted_share * total_of(detailed)) return false;

  const auto holds_without_hot_pixels = [&](const Rect& part) {
    const auto part_of = [&](Frame& frame) {
      return Frame(part, [&](int) { return despeckled(frame.level(0).cropped(part)); });
    };
    Frame fixed = part_of(pair_.fixed), moving = part_of(pair_.moving);
    const FramePair clean = pair_.with(fixed, moving);
    return Candidate(clean, {at_rest.transform(),
                             std::min(at_rest.level(),
                                      clean.search_level() + (part == pair_.fixed.bounds() ? 8 : 0)),
                             0, at_rest.inverted()})
        .trusted();
  };
  const Point middle = pixel_at(centre_of(at_rest.verification().support()));
  const Rect &whole = pair_.fixed.bounds(),
             sample = intersection(whole, Rect{middle.x, middle.y, 0, 0}.grown(sample_reach));
  return (2 * sample.area() < whole.area() && holds_without_hot_pixels(sample)) ||
         holds_without_hot_pixels(whole);
}

}  // namespace correlate::registration
