// The ground is what can be reached from the pattern's rim without crossing an edge: the minimum barrier
// distance of Strand and others, by the raster scans of Zhang and others.
#include "find/isolate.h"

#include <numeric>

#include "core/quantile.h"
#include "image/morphology.h"
#include "platform/host_memory.h"

namespace correlate::find {
namespace {

constexpr std::size_t most_isolated_pixels = 250'000, least_thing = 16;

float value_at(const Raster& raster, Point at) {
  return raster.bounds().contains({at.x, at.y, 1, 1}) ? *raster.at(0, at.x, at.y) : 0;
}

// Dilates a mask of 0 and 1 by `steps` pixels, or erodes it if that is negative.
Raster grown(Raster mask, int steps) {
  for (int step = 0; step < std::abs(steps); ++step) {
    const Raster next(mask.bounds(), 1, false);
    for_each_pixel(mask.bounds(), [&](Point at) {
      float count = 0;
      for_each_pixel({at.x - 1, at.y - 1, 3, 3}, [&](Point near) { count += value_at(mask, near); });
      *next.at(0, at.x, at.y) = count > (steps > 0 ? 0.0F : 8.0F) ? 1 : 0;
    });
    mask = next;
  }
  return mask;
}

// For each pixel, the least range of values along any path from outside `inner`.
Raster barrier_distance(const Raster& plane, const Raster& inner) {
  const Rect& all = plane.bounds();
  const Raster low = combined(std::identity(), plane), high = combined(std::identity(), plane),
               distance = combined([](float inside) { return inside > 0 ? HUGE_VALF : 0; }, inner);
  for (const int way : {1, -1, 1, -1}) {
    for_each_pixel(all, [&](Point at) {
      if (way < 0) at = {all.right() - 1 - at.x, all.bottom() - 1 - at.y};
      float& own = *distance.at(0, at.x, at.y);
      for (const Point from : {Point{at.x - way, at.y}, Point{at.x, at.y - way}}) {
        if (own == 0 || std::isinf(value_at(distance, from))) continue;
        const float lowest = std::min(value_at(low, from), value_at(plane, at)),
                    highest = std::max(value_at(high, from), value_at(plane, at));
        if (highest - lowest >= own) continue;
        own = highest - lowest;
        *low.at(0, at.x, at.y) = lowest;
        *high.at(0, at.x, at.y) = highest;
      }
    });
  }
  return distance;
}

// Brightness and two differences of colours, since a ground is often busy in the first alone.
std::vector<Raster> opponent_planes(const Raster& picture) {
  if (picture.channels() == 1) return {picture.plane(0)};
  std::vector<Raster> planes;
  for (const auto& mix : {std::array{0.3F, 0.4F, 0.3F}, {0.7F, -0.7F, 0.0F}, {0.35F, 0.35F, -0.7F}})
    planes.push_back(combined(
        [&](float red, float green, float blue) { return mix[0] * red + mix[1] * green + mix[2] * blue; },
        picture.plane(0), picture.plane(1), picture.plane(2)));
  return planes;
}

std::vector<float> values_where(const Raster& values, const Raster& mask) {
  std::vector<float> found;
  for_each_pixel(mask.bounds(), [&](Point at) {
    if (value_at(mask, at) > 0) found.push_back(value_at(values, at));
  });
  return found;
}

// In the barrier distances, an object is a plateau as high as its outline is strong. The threshold lies just
// under the height for which height × area is largest.
float plateau_threshold(std::vector<float> distances) {
  std::ranges::sort(distances, std::greater());
  float most = 0, height = HUGE_VALF;
  for (float area = 0; const float distance : distances)
    if (const float volume = ++area * distance; volume > most)
      std::tie(most, height) = std::pair(volume, distance);
  return 0.8F * height;
}

// What is left of `inner` by a flood from outside it that takes only small steps.
Raster beyond_flood(const Raster& picture, const Raster& selected, const Raster& inner, float largest_step) {
  const Raster dry = combined(std::identity(), inner);
  std::vector<Point> shore;
  for_each_pixel(inner.bounds(), [&](Point at) {
    if (value_at(selected, at) > value_at(inner, at)) shore.push_back(at);
  });
  while (!shore.empty()) {
    const Point from = shore.back();
    shore.pop_back();
    for (const Point to : neighbours_of(from)) {
      bool floods = value_at(dry, to) > 0;
      for (int c = 0; floods && c < picture.channels(); ++c)
        floods = std::abs(*picture.at(c, to.x, to.y) - *picture.at(c, from.x, from.y)) <= largest_step;
      if (!floods) continue;
      *dry.at(0, to.x, to.y) = 0;
      shore.push_back(to);
    }
  }
  return dry;
}

// Clears the specks, and returns the bounds of what is left.
Rect keep_large_parts(const Raster& mask) {
  const std::vector<std::vector<Point>> parts = components_of(mask);
  std::size_t largest = 0;
  for (const std::vector<Point>& part : parts) largest = std::max(largest, part.size());
  Rect bounds;
  for (const std::vector<Point>& part : parts) {
    for (const Point at : part) {
      if (10 * part.size() < largest)
        *mask.at(0, at.x, at.y) = 0;
      else
        bounds = enclosure(bounds, {at.x, at.y, 1, 1});
    }
  }
  return bounds;
}

double largest_deviation(const Raster& picture, const Raster& mask) {
  double most = 0;
  for (int c = 0; c < picture.channels(); ++c) {
    const std::vector<float> values = values_where(picture.plane(c), mask);
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const float value : values) squares += std::pow(value - mean, 2);
    most = std::max(most, std::sqrt(squares / count));
  }
  return most;
}

// 1 where the pattern should count.
std::optional<Raster> thing_in(const Raster& picture, Measure measure) {
  const Raster selected =
                   combined([](float weight) { return weight > 0 ? 1.0F : 0.0F; }, weights_of(picture)),
               inner = grown(selected, -1), rim = combined(std::minus(), selected, grown(inner, -3));
  std::vector<Raster> planes = opponent_planes(picture);
  Raster contrast = combined([](float) { return 0.0F; }, selected), distance = contrast;
  for (Raster& plane : planes)
    contrast = combined(std::ranges::max, contrast, plane = barrier_distance(plane, inner));
  const float highest = std::ranges::max(values_where(contrast, selected));
  // Each plane's distances count relative to those of the background's own texture, as measured on the rim.
  for (const Raster& plane : planes)
    distance = combined([usual = quantile(values_where(plane, rim), 3, 4) + highest / 30 + 1e-30F](
                            float most, float own) { return std::max(most, own / usual); },
                        distance, plane);
  const std::vector<float> all = values_where(distance, selected);
  const float threshold = plateau_threshold(all);
  Raster thing = combined([&](float far) { return far > threshold ? 1.0F : 0.0F; }, distance);
  // On a calm ground, even the faint parts of a thing stand out.
  if (const float texture = quantile(values_where(contrast, rim), 9, 10); texture < highest / 30)
    thing =
        combined(std::ranges::max, thing, beyond_flood(picture, selected, inner, 2 * texture + highest / 40));
  const Rect bounds = keep_large_parts(thing);
  std::vector<float> contrasts = values_where(contrast, thing);
  if (contrasts.size() < std::max(least_thing, all.size() / 100)) return std::nullopt;
  // The object's outermost pixels are mixed with the background, so they are left out. A plain or thin
  // object, though, shows only against the background, and gets a margin of it.
  const Raster core = grown(thing, -1);
  const bool stands_alone = measure != Measure::edges &&
                            2 * values_where(core, core).size() > bounds.area() &&
                            largest_deviation(picture, core) > 0.1 * quantile(contrasts, 1, 2);
  return stands_alone ? core : grown(thing, measure == Measure::edges ? 1 : 2);
}

}  // namespace

Layer isolated(const Layer& pattern, Measure measure) {
  const PreparedLayer prepared(pattern);
  const Statistics& whole = prepared.survey().whole();
  if (whole.count == 0 || whole.least_cover < whole.most_cover) return pattern;
  const int level = level_within(pattern.rect(), most_isolated_pixels);
  const std::optional<Raster> thing =
      thing_in(read_raster(prepared, pattern.rect(), pattern.colours(), level, safe_gain(prepared)), measure);
  if (!thing) return pattern;
  const std::shared_ptr<std::byte> memory = allocate_pages(pattern.size.area() * sizeof(float));
  auto* shares = reinterpret_cast<float*>(memory.get());
  PixelRun run;
  for (int y = 0; y < pattern.size.height; ++y) {
    run.read(pattern, std::nullopt, 0, y, pattern.size.width);
    for (int x = 0; x < pattern.size.width; ++x)
      *shares++ =
          static_cast<float>(run.weights[x] / whole.most_cover) * *thing->at(0, x >> level, y >> level);
  }
  Layer narrowed = pattern;
  narrowed.selection = {memory, SampleType::f32};
  return narrowed;
}

}  // namespace correlate::find
