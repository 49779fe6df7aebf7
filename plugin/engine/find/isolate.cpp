// The ground is what can be reached from the pattern's rim without crossing an edge: the minimum barrier
// distance of Strand and others, by the raster scans of Zhang and others.
#include "find/isolate.h"

#include <numeric>

#include "core/quantile.h"
#include "image/filters.h"
#include "platform/host_memory.h"

namespace correlate::find {
namespace {

constexpr std::size_t most_isolated_pixels = 250'000, least_thing = 16;

void for_each_pixel(const Rect& area, const auto& visit) {
  for (int y = area.y; y < area.bottom(); ++y)
    for (int x = area.x; x < area.right(); ++x) visit(Point{x, y});
}

float value_at(const Raster& raster, Point at) {
  return raster.bounds().contains({at.x, at.y, 1, 1}) ? *raster.at(0, at.x, at.y) : 0;
}

// Of a mask of 0 and 1, by so many pixels; inwards if that is negative.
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

// For each pixel, the least range of values along any path from outside `inner`; the largest of the
// channels'.
Raster barrier_distance(const Raster& picture, const Raster& inner) {
  const Rect& all = picture.bounds();
  Raster most = combined([](float) { return 0.0F; }, inner);
  for (int c = 0; c < picture.channels(); ++c) {
    const Raster plane = picture.plane(c), low = combined(std::identity(), plane),
                 high = combined(std::identity(), plane),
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
    most = combined(std::ranges::max, most, distance);
  }
  return most;
}

std::vector<float> values_where(const Raster& values, const Raster& mask) {
  std::vector<float> found;
  for_each_pixel(mask.bounds(), [&](Point at) {
    if (value_at(mask, at) > 0) found.push_back(value_at(values, at));
  });
  return found;
}

// The threshold that parts the values best, after Otsu.
float otsu_threshold(std::vector<float> values) {
  std::ranges::sort(values);
  const double total = std::reduce(values.begin(), values.end(), 0.0),
               count = static_cast<double>(values.size());
  double below = 0, best = 0;
  float threshold = values.back();
  for (std::size_t i = 1; i < values.size(); ++i) {
    below += values[i - 1];
    const auto lower = static_cast<double>(i);
    const double apart = std::pow(total * lower / count - below, 2) / (lower * (count - lower));
    if (apart > best) std::tie(best, threshold) = std::pair(apart, (values[i - 1] + values[i]) / 2);
  }
  return threshold;
}

// Clears the specks, and returns the bounds of what is left.
Rect keep_large_parts(const Raster& mask) {
  const Raster open = combined(std::identity(), mask);
  std::vector<std::vector<Point>> parts;
  std::size_t largest = 0;
  for_each_pixel(mask.bounds(), [&](Point seed) {
    if (value_at(open, seed) == 0) return;
    std::vector<Point>& part = parts.emplace_back();
    const auto join = [&](Point at) {
      if (value_at(open, at) == 0) return;
      *open.at(0, at.x, at.y) = 0;
      part.push_back(at);
    };
    join(seed);
    for (std::size_t next = 0; next < part.size();) {
      const Point at = part[next++];
      for_each_pixel({at.x - 1, at.y - 1, 3, 3}, join);
    }
    largest = std::max(largest, part.size());
  });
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
               inner = grown(selected, -1), distance = barrier_distance(picture, inner);
  std::vector<float> all = values_where(distance, selected),
                     ground = values_where(distance, combined(std::minus(), selected, grown(inner, -2)));
  if (ground.empty()) return std::nullopt;
  // On a calm ground, even a faint thing stands out.
  const float threshold =
      std::min(otsu_threshold(all), 3 * quantile(ground, 9, 10) + 0.03F * std::ranges::max(all));
  const Raster thing = combined([&](float far) { return far > threshold ? 1.0F : 0.0F; }, distance);
  const Rect bounds = keep_large_parts(thing);
  std::vector<float> contrasts = values_where(distance, thing);
  if (contrasts.size() < std::max(least_thing, all.size() / 100)) return std::nullopt;
  // Its outermost pixels are mixed with the ground. A plain or thin thing, though, shows only against that.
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
