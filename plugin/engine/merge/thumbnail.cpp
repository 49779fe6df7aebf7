#include "merge/thumbnail.h"

#include <algorithm>
#include <cmath>

#include "image/filters.h"
#include "resample/resample.h"

namespace correlate::merge {
namespace {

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

}  // namespace

int survey_level(const Stack& stack, std::size_t pixels, int least) {
  return std::clamp(level_within(stack.canvas(), pixels), least, top_level);
}

Raster thumbnail(const Stack& stack, const Frame& frame, const PreparedLayer& pixels, int level) {
  const Rect cells = at_level(intersection(frame.warp.bounds_of(frame.rect()), stack.canvas()), level);
  if (cells.empty()) return {{}, stack.colours, true};
  Raster seen;
  if (const std::optional<Raster> in_place = reduced_in_place(stack, frame, pixels, level)) {
    seen = in_place->cropped(cells);
  } else {
    const Raster reduced = read_raster(pixels, frame.rect(), stack.colours, level);
    const auto back = [&, cell = std::ldexp(1.0, level)](Spot spot) {
      return frame.warp.backward(spot * cell) / cell;
    };
    seen = frame.warp.is_homography()
               ? resampled(reduced, frame.warp.nearest_homography().inverse().between_levels(level, level),
                           cells)
               : remapped(reduced, back, cells);
  }
  if (const Encoding curve = stack.viewing_curve(); curve.gamma != 1) {
    parallel_rows(seen.bounds(), [&](const Rect& strip) {
      for (int c = 0; c < stack.colours; ++c)
        for (int y = strip.y; y < strip.bottom(); ++y)
          for (float& value : seen.row(c, y))
            value = static_cast<float>(std::copysign(curve.stored_for(std::abs(value)), value));
    });
  }
  return seen;
}

Raster thumbnail(const Stack& stack, int index, int level, const Control& control) {
  const Frame& frame = stack.frames[index];
  return thumbnail(stack, frame, PreparedLayer(frame.read(frame.rect()).layer, control), level);
}

Raster at_top(Raster raster, int level) {
  for (; level < top_level; ++level) raster = halved(raster);
  return raster;
}

Raster extended(const Raster& raster, const Rect& area) {
  Raster result(area, raster.channels(), false);
  const Rect shared = intersection(raster.bounds(), area);
  for_each_row(area, [&](int y) {
    for (int c = 0; c < raster.channels(); ++c) {
      std::ranges::fill(result.row(c, y), 0.0F);
      if (!shared.empty() && y >= shared.y && y < shared.bottom())
        std::copy_n(raster.at(c, shared.x, y), shared.width, result.at(c, shared.x, y));
    }
  });
  return result;
}

Raster grey_of(const Raster& raster) {
  if (raster.channels() == 1) return raster.plane(0);
  return combined(
      [](float red, float green, float blue) {
        return static_cast<float>(scaled_luminance(red, green, blue) / luminance_scale);
      },
      raster.plane(0), raster.plane(1), raster.plane(2));
}

}  // namespace correlate::merge
