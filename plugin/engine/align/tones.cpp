#include "align/tones.h"

#include <numeric>

#include "core/parallel.h"

namespace correlate::align {
namespace {

struct Tones {
  explicit Tones(Frame& of) : frame(of), pixels(of.level(0)) {}

  // Burnt-out areas are the brightest of even a reduced frame, whereas noise and small lights are not.
  [[nodiscard]] double burnt_share() const {
    const Raster small = frame.level(pixels.bounds().area() > 200'000 ? 2 : 0);
    float ceiling = -HUGE_VALF;
    for (int y = small.bounds().y; y < small.bounds().bottom(); ++y)
      ceiling = std::max(ceiling, std::ranges::max(small.row(0, y)));
    ceiling -= 0.002F * std::abs(ceiling);
    return static_cast<double>(std::ranges::count_if(values, [&](float value) { return value >= ceiling; })) /
           static_cast<double>(values.size());
  }

  [[nodiscard]] double mean() const {
    return std::reduce(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  }

  Frame& frame;
  Raster pixels;
  std::vector<float> values;
};

// Through the mean of each run of the sorted samples, so that noise and steps of 8 bits leave no kinks.
class Curve {
 public:
  Curve(const Tones& from, const Tones& to) {
    const std::size_t count = from.values.size(), run = 1 + count / 160;
    // The first runs are short, since in a mostly burnt-out frame only the darkest few say anything.
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      const float limit = from.values[std::min(first + std::min(run, 16 + first / 3), count - 1)];
      end = std::ranges::upper_bound(from.values, limit) - from.values.begin();
      const auto mean = [&](const Tones& tones) {
        return std::reduce(&tones.values[first], tones.values.data() + end, 0.0) /
               static_cast<double>(end - first);
      };
      inputs_.push_back(static_cast<float>(mean(from)));
      outputs_.push_back(static_cast<float>(mean(to)));
    }
  }

  float operator()(float value) const {
    if (inputs_.size() < 2) return value;
    const std::size_t i = std::upper_bound(inputs_.begin() + 1, inputs_.end() - 1, value) - inputs_.begin();
    return outputs_[i - 1] + (outputs_[i] - outputs_[i - 1]) *
                                 ((value - inputs_[i - 1]) / (inputs_[i] - inputs_[i - 1] + 1e-30F));
  }

 private:
  std::vector<float> inputs_, outputs_;
};

Raster with_curve(const Raster& source, const Curve& curve) {
  Raster copy(source.bounds(), 1, source.weighted());
  parallel_rows(source.bounds(), [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      std::ranges::transform(source.row(0, y), copy.row(0, y).begin(), std::cref(curve));
      if (source.weighted()) std::ranges::copy(source.row(1, y), copy.row(1, y).begin());
    }
  });
  return copy;
}

// 1 if one's sorted values are a straight function of the other's.
double straightness(const Tones& a, const Tones& b) {
  const auto covariance = [](const Tones& one, const Tones& other) {
    return std::transform_reduce(
        one.values.begin(), one.values.end(), other.values.begin(), 0.0, std::plus(),
        [first = one.mean(), second = other.mean()](float x, float y) { return (x - first) * (y - second); });
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b) + 1e-300);
}

}  // namespace

std::optional<Retoned> retoned(const Pair& pair, const std::optional<Pose>& pose) {
  Tones fixed(pair.fixed), moving(pair.moving);
  const Rect &own = pair.fixed.bounds(), &other = pair.moving.bounds();
  const Rect area = pose ? intersection(own, pose->bounds_of(other)) : own;
  const Pose back = pose.value_or(Pose{}).inverse();
  constexpr int samples = 40'000;
  for (int i = 0; i < samples; ++i) {
    // These two irrational steps cover a square evenly.
    const double u = std::fmod(i * 0.7548776662, 1), v = std::fmod(i * 0.5698402910, 1);
    const Point here = pixel_at({area.x + u * area.width, area.y + v * area.height});
    const Point there = pixel_at(pose ? back(spot_of(here) + Spot(0.5, 0.5))
                                      : Spot(other.x + u * other.width, other.y + v * other.height));
    if (fixed.pixels.weight(here) == 0 || moving.pixels.weight(there) == 0) continue;
    fixed.values.push_back(*fixed.pixels.at(0, here.x, here.y));
    moving.values.push_back(*moving.pixels.at(0, there.x, there.y));
  }
  if (fixed.values.empty()) return std::nullopt;
  for (Tones* tones : {&fixed, &moving}) std::ranges::sort(tones->values);
  const bool fixed_is_darker = fixed.mean() < moving.mean();
  const Tones &darker = fixed_is_darker ? fixed : moving, &brighter = fixed_is_darker ? moving : fixed;
  const double less = darker.burnt_share();
  const bool burnt = brighter.burnt_share() > (pose ? 0.01 : 0.3) + std::min(2 * less, (1 + less) / 2);
  // As when a camera's curve or the burning out of one colour flattens the highlights.
  const bool bent = pose && brighter.mean() > 1.2 * darker.mean() && straightness(darker, brighter) < 0.995;
  if (!burnt && !bent) return std::nullopt;
  return Retoned{fixed_is_darker, Frame([source = darker.pixels, curve = Curve(darker, brighter)] {
                   return with_curve(source, curve);
                 })};
}

}  // namespace correlate::align
