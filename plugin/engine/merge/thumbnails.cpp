#include "merge/thumbnails.h"

#include "device/memory_budget.h"
#include "image/filters.h"
#include "resample/resample.h"
#include "tones/matches.h"

namespace correlate::merge {
namespace {

// Of the small thumbnails of all frames together.
constexpr std::size_t most_small_pixels = 2'000'000;
// Floats a little over 1 are only the ringing of an earlier resampling.
constexpr double most_ringing = 1.1;

// Pieces that share pixels get the very same reduced ones, since the cells are those of the canvas.
std::optional<Raster> reduced_in_place(const Stack& stack, const Frame& frame, const PreparedLayer& pixels,
                                       int level) {
  const std::optional<Point> offset = frame.warp.whole_pixel_shift();
  if (!offset) return std::nullopt;
  const int cell = 1 << level;
  const Point skipped{-offset->x & (cell - 1), -offset->y & (cell - 1)};
  const Rect whole = intersection(frame.rect().moved(skipped.x, skipped.y), frame.rect());
  if (whole.empty()) return std::nullopt;
  std::optional<PreparedLayer> rest;
  if (skipped != Point{}) rest.emplace(cropped(pixels.layer(), whole));
  return read_raster(rest ? *rest : pixels, {0, 0, whole.width, whole.height}, stack.colours, level)
      .moved((offset->x + skipped.x) >> level, (offset->y + skipped.y) >> level);
}

// With its edge repeated once, so that cells which a frame covers only in part get its values too.
Raster padded(const Raster& picture) {
  const Rect& all = picture.bounds();
  const Raster result(all.grown(1), picture.channels(), picture.weighted());
  for_each_row(result.bounds(), [&](int y) {
    for (int plane = 0; plane < picture.planes(); ++plane) {
      const std::span<float> row = result.row(plane, y),
                             source = picture.row(plane, std::clamp(y, all.y, all.bottom() - 1));
      std::ranges::copy(source, row.begin() + 1);
      row.front() = source.front();
      row.back() = source.back();
    }
  });
  return result;
}

Raster stored_thumbnail(const Stack& stack, const Frame& frame, const PreparedLayer& pixels, int level) {
  const Rect cells = at_level(intersection(frame.warp.bounds_of(frame.rect()), stack.canvas()), level);
  if (cells.empty()) return {{}, stack.colours, true};
  if (const std::optional<Raster> in_place = reduced_in_place(stack, frame, pixels, level))
    return in_place->cropped(cells);
  const Raster reduced = padded(read_raster(pixels, frame.rect(), stack.colours, level));
  const double cell = std::ldexp(1.0, level);
  const auto back = [&](Spot spot) { return frame.warp.backward(spot * cell) / cell; };
  Raster plain =
      frame.warp.is_homography()
          ? resampled(reduced, frame.warp.nearest_homography().inverse().between_levels(level, level), cells)
          : remapped(reduced, back, cells, frame.warp.is_flat() ? 16 : 8);
  if (!plain.weighted()) plain = plain.weighted_by(plain);
  // In cells: how far a point lies within the frame.
  const auto depth_at = [&, size = spot_of({frame.size.width, frame.size.height}) / cell](Spot spot) {
    const Spot own = back(spot);
    return std::min({own.real(), own.imag(), (size - own).real(), (size - own).imag()});
  };
  for (const Rect& block : cut(cells, {16, 16})) {
    if (std::ranges::all_of(corners_of(block), [&](Spot corner) { return depth_at(corner) > 2; })) continue;
    for_each_pixel(block, [&](Point at) {
      const double covered = depth_at(spot_of(at) + Spot(0.5, 0.5)) + 0.5;
      *plain.at(plain.channels(), at.x, at.y) *=
          covered > 0.1 ? static_cast<float>(std::min(covered, 1.0)) : 0;
    });
  }
  return plain;
}

// A sensor's 10 to 15 bits may be stored in more without being scaled. Floats may be counts, or light over 1.
double white_for(SampleType type, double highest, double darkest_mean) {
  if (type == SampleType::u8 || highest <= 0) return 1;
  if (!is_integer(type)) return darkest_mean > 1 || highest < 0.25 ? highest : 1;
  const double steps = std::max(std::exp2(std::ceil(std::log2(highest * full_scale(type) + 0.5))) - 1, 255.0);
  return std::min(steps / full_scale(type), 1.0);
}

}  // namespace

Thumbnails::Thumbnails(Plan& plan, std::size_t cells, std::size_t fine_pixels, const Pacing& pacing)
    : plan_(plan), control_(pacing.control), kept_(plan.frames.size()) {
  const Stack& stack = plan.stack;
  std::size_t all_pixels = 0;
  for (int index = 0; index < stack.count(); ++index) all_pixels += stack.bounds_of(index).area();
  small_level = level_within(stack.canvas(), cells);
  while (all_pixels >> (2 * small_level) > most_small_pixels) ++small_level;
  plan.level = fine_level = small_level;
  if (fine_pixels > 0) {
    plan.level = std::clamp(level_within(stack.canvas(), cells), 1, top_level);
    fine_level = std::clamp(level_within(stack.canvas(), fine_pixels), 1, plan.level);
    small_level = std::max(small_level, plan.level);
  }
  double highest = 0, darkest_mean = HUGE_VAL;
  const std::size_t budget = fine_pixels > 0 ? device::MemoryBudget().scores : 0;
  for (std::size_t held = 0; const Frame& frame : stack.frames) {
    pacing.at(static_cast<double>(small.size()) / stack.count());
    const PreparedLayer pixels(frame.read(frame.rect()).layer, control_);
    const Raster fine = stored_thumbnail(stack, frame, pixels, fine_level);
    if (held += fine.bytes(); held <= budget) kept_[small.size()] = fine;
    small.push_back(halved(fine, small_level - fine_level));
    if (pixels.survey().whole().count == 0) continue;
    highest = std::max(highest, std::ranges::max(pixels.survey().whole().high) / full_scale(stack.type));
    darkest_mean = std::min(darkest_mean, tones::mean_value(small.back()));
  }
  plan.white = static_cast<float>(white_for(stack.type, highest, darkest_mean));
  if (highest > most_ringing * plan.white)
    ceiling_ = static_cast<float>(stack.viewing_curve().stored_for(std::min(highest / plan.white, 1e8)));
  for (Raster& picture : small) picture = as_seen(picture);
}

Raster Thumbnails::as_seen(const Raster& stored) const {
  const Encoding curve = plan_.stack.viewing_curve();
  if (curve.gamma == 1 && plan_.white == 1) return stored;
  const Raster seen = stored.weighted_by(stored.without_weights());
  update(seen, [&, scale = 1 / plan_.white](float& value) {
    value *= scale;
    if (curve.gamma != 1) value = std::copysign(static_cast<float>(curve.stored_for(std::abs(value))), value);
  });
  return seen;
}

Raster Thumbnails::take_fine(int index) {
  if (const std::optional<Raster> kept = std::exchange(kept_[index], {})) return as_seen(*kept);
  const Frame& frame = plan_.stack.frames[index];
  return as_seen(stored_thumbnail(plan_.stack, frame, PreparedLayer(frame.read(frame.rect()).layer, control_),
                                  fine_level));
}

Spot Thumbnails::place_in(int index, Point pixel, int level) const {
  const Frame& frame = plan_.stack.frames[index];
  const Spot place = (frame.warp.backward((spot_of(pixel) + Spot(0.5, 0.5)) * std::ldexp(1.0, level)) -
                      centre_of(frame.rect())) /
                     radius_of(frame.rect());
  // Beyond its corners, a frame's shading stays as it is there.
  const double distance = std::abs(place);
  return distance <= 1 ? place : distance < HUGE_VAL ? place / distance : 1;
}

tones::Model Thumbnails::fit_tones(bool side_by_side) const {
  const Stack& stack = plan_.stack;
  tones::Frames frames{stack.count(), stack.colours,
                       stack.encoding.gamma == 1 ? srgb_encoding : stack.encoding, ceiling_};
  for (const Frame& frame : stack.frames)
    if (side_by_side)
      // A lamp moves along with a scanner's head, but not with a turning camera.
      frames.middles.push_back(
          frame.warp.is_flat() ? frame.warp.forward(centre_of(frame.rect())) / radius_of(frame.rect()) : 0);
  return fit_model(
      tones::matches_between(
          small, [&](int index, Point at) { return side_by_side ? place_in(index, at, small_level) : 0; }),
      frames);
}

}  // namespace correlate::merge
