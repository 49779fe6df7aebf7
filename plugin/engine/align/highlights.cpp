#include "align/highlights.h"

#include "core/parallel.h"

namespace correlate::align {
namespace {

struct Tones {
  explicit Tones(Frame& of) : frame(of), pixels(of.level(0)) {}

  // Burnt-out areas are the brightest of even a reduced frame, whereas noise and small lights are not.
  [[nodiscard]] double burnt_share() const {
    const Raster small = frame.level(pixels.bounds().area() > 200'000 ? 2 : 0);
    float ceiling = -HUGE_VALF;
    for (int y = small.bounds().y; y < small.bounds().bottom(); ++y) ceiling = std::max(ceiling, std::ranges::max(small.row(0, y)));
    ceiling -= 0.002F * std::abs(ceiling);
    return static_cast<double>(std::ranges::count_if(values, [&](float value) { return value >= ceiling; })) / static_cast<double>(values.size());
  }

  Frame cut_off(double share) {
    const auto limit = values.begin() + static_cast<std::ptrdiff_t>((1 - share) * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, limit);
    return Frame([source = pixels, most = *limit] {
      Raster copy(source.bounds(), 1, source.weighted());
      parallel_rows(source.bounds(), [&](const Rect& strip) {
        for (int y = strip.y; y < strip.bottom(); ++y) {
          std::ranges::transform(source.row(0, y), copy.row(0, y).begin(), [most](float value) { return std::min(value, most); });
          if (source.weighted()) std::ranges::copy(source.row(1, y), copy.row(1, y).begin());
        }
      });
      return copy;
    });
  }

  Frame& frame;
  Raster pixels;
  std::vector<float> values;
};

}  // namespace

std::optional<CutOff> cut_off_alike(const Pair& pair, const std::optional<Pose>& pose) {
  Tones fixed(pair.fixed), moving(pair.moving);
  const Rect &own = pair.fixed.bounds(), &other = pair.moving.bounds();
  const Rect area = pose ? intersection(own, pose->bounds_of(other)) : own;
  const Pose back = pose.value_or(Pose{}).inverse();
  constexpr int samples = 40'000;
  for (int i = 0; i < samples; ++i) {
    // These two irrational steps cover a square evenly.
    const double u = std::fmod(i * 0.7548776662, 1), v = std::fmod(i * 0.5698402910, 1);
    const Point here = pixel_at({area.x + u * area.width, area.y + v * area.height});
    const Point there = pixel_at(pose ? back(spot_of(here) + Spot(0.5, 0.5)) : Spot(other.x + u * other.width, other.y + v * other.height));
    if (fixed.pixels.weight(here) == 0 || moving.pixels.weight(there) == 0) continue;
    fixed.values.push_back(*fixed.pixels.at(0, here.x, here.y));
    moving.values.push_back(*moving.pixels.at(0, there.x, there.y));
  }
  if (fixed.values.empty()) return std::nullopt;
  const double of_fixed = fixed.burnt_share(), of_moving = moving.burnt_share();
  const auto [less, more] = std::minmax(of_fixed, of_moving);
  if (more < (pose ? 0.01 : 0.3) + std::min(2 * less, (1 + less) / 2)) return std::nullopt;
  return CutOff{of_fixed < of_moving, (of_fixed < of_moving ? fixed : moving).cut_off(more)};
}

}  // namespace correlate::align
