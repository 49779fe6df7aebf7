#include "register/tone_mapping.h"

#include <numeric>

#include "core/parallel.h"
#include "image/filters.h"
#include "image/lookup.h"
#include "tones/model.h"

namespace correlate::registration {
namespace {

constexpr int tone_samples = 10'000;
// Tones are mapped if the brighter frame has this much more of its overlap burnt out than the darker, or
// with no transform, of itself.
constexpr double burnt_in_overlap = 0.01, burnt_in_frame = 0.3;
// They are also mapped if one frame is this much brighter, and their ranks correlate less than this.
constexpr double brighter_ratio = 1.2, straight_enough = 0.995;
// The spread of a value of some rank, as a multiple of that value. Blur and vignetting bend a histogram, and
// in an overlap the response must not follow that. Of whole frames, the few ranks that are not clipped must
// outweigh the priors.
constexpr float spread_in_overlap = 2.4F, spread_in_frame = 0.5F;

// Samples of one channel.
using Tones = std::vector<float>;

double mean_of(const Tones& samples) {
  return std::reduce(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

// Gives one channel of the darker frame the values of the lighter.
class ToneCurve {
 public:
  static constexpr int steps = 1024;

  // `curve` is tabulated from `low` to `high`, and stays level beyond.
  ToneCurve(float low, float high, const std::function<float(float)>& curve)
      : low_(low), per_step_(steps / (high - low + 1e-30F)) {
    for (int step = 0; step <= steps; ++step)
      table_.push_back(curve(low + static_cast<float>(step) / per_step_));
  }
  // Adds `share` of what each value becomes.
  void add(std::span<const float> values, float share, float* sums) const {
    with_widest_lanes([&](auto) {
      look_up(values, table_, low_, per_step_,
              [sums, share](int x, float value) { sums[x] += share * value; });
    });
  }

 private:
  float low_, per_step_;
  std::vector<float> table_;
};

// The frames are not yet aligned, so the model of light is fitted to values of equal rank.
std::vector<ToneCurve> curves_between(const std::vector<Tones>& dark, const std::vector<Tones>& light,
                                      float spread) {
  constexpr int ranks = 300;
  const auto colours = static_cast<int>(dark.size());
  float white = 1e-30F;
  for (const Tones& channel : light) white = std::max(white, channel.back());
  std::vector<tones::Match> matches;
  for (int c = 0; c < colours; ++c) {
    for (int rank = 0; rank < ranks; ++rank) {
      // Most are among the darkest, which may be all that the lighter frame has not clipped.
      const auto place =
          static_cast<std::size_t>(std::pow((rank + 0.5) / ranks, 2) * static_cast<double>(dark[c].size()));
      tones::Match& match = matches.emplace_back(tones::Match{{{0}, {1}}});
      match[0].value.at(c) = dark[c][place] / white;
      match[1].value.at(c) = light[c][place] / white;
      match[1].spread = match[1].value.at(c) * spread;
    }
  }
  const tones::Model model = fit_model(matches, {2, colours, srgb_encoding});
  std::vector<ToneCurve> curves;
  curves.reserve(colours);
  for (int c = 0; c < colours; ++c)
    curves.emplace_back(dark[c].front(), dark[c].back(), [&, gain = model.gain(0, 1).at(c)](float value) {
      return std::min(white * model.response.value_of(gain * model.response.tone_of(value / white)),
                      light[c].back());
    });
  return curves;
}

// Pixels with weight, in the fixed and in the moving frame.
std::array<std::vector<Point>, 2> sample_points(const FramePair& pair,
                                                const std::optional<Transform>& transform) {
  const Raster fixed = pair.fixed.level(0), moving = pair.moving.level(0);
  const Rect& other = moving.bounds();
  const Rect area = transform ? intersection(fixed.bounds(), transform->bounds_of(other)) : fixed.bounds();
  const Transform back = transform.value_or(Transform{}).inverse();
  std::array<std::vector<Point>, 2> points;
  for (int i = 0; i < tone_samples; ++i) {
    const auto [u, v] = scattered(i);
    const Point here = pixel_at({area.x + u * area.width, area.y + v * area.height});
    const Point there = pixel_at(transform ? back(spot_of(here) + Spot(0.5, 0.5))
                                           : Spot(other.x + u * other.width, other.y + v * other.height));
    if (fixed.weight(here) == 0 || moving.weight(there) == 0) continue;
    points[0].push_back(here);
    points[1].push_back(there);
  }
  return points;
}

// On several threads, since each point waits for memory.
void for_each_point(std::span<const Point> points, const auto& work) {
  const int count = static_cast<int>(points.size()), run = 2048;
  parallel_for(divide_up(count, run), [&](int index) {
    for (int i = index * run; i < std::min((index + 1) * run, count); ++i) work(i, points[i]);
  });
}

Tones tones_at(const Raster& grey, std::span<const Point> points) {
  Tones tones(points.size());
  for_each_point(points, [&](int i, Point at) { tones[i] = *grey.at(0, at.x, at.y); });
  return tones;
}

std::vector<Tones> sorted_tones_at(const Colours& colours, std::span<const Point> points) {
  std::vector<Tones> channels(colours.count, Tones(points.size()));
  for_each_point(points, [&](int i, Point at) {
    const Raster pixel = colours.of({at.x, at.y, 1, 1});
    for (int c = 0; c < colours.count; ++c) channels[c][i] = *pixel.at(c, at.x, at.y);
  });
  parallel_for(colours.count, [&](int c) { std::ranges::sort(channels[c]); });
  return channels;
}

// Burnt-out areas are the brightest of even a reduced frame, whereas noise and small lights are not.
double burnt_share(const Raster& small, const Tones& tones) {
  float ceiling = extremes_of(small).second;
  ceiling -= 0.002F * std::abs(ceiling);
  return static_cast<double>(std::ranges::count_if(tones, [&](float tone) { return tone >= ceiling; })) /
         static_cast<double>(tones.size());
}

// Of sorted tones: 1 if one's values are a straight function of the other's.
double straightness(const Tones& a, const Tones& b) {
  const auto covariance = [](const Tones& one, const Tones& other) {
    return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0, std::plus(),
                                 [first = mean_of(one), second = mean_of(other)](float x, float y) {
                                   return (x - first) * (y - second);
                                 });
  };
  return covariance(a, b) / std::sqrt(covariance(a, a) * covariance(b, b) + 1e-300);
}

Raster luminance_through(const std::vector<ToneCurve>& curves, const Colours& colours, const Raster& plain) {
  Raster result(plain.bounds(), 1, plain.weighted());
  parallel_rows(plain.bounds(), [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      const Raster source = colours.of({strip.x, y, strip.width, 1});
      const std::span<float> row = result.row(0, y);
      std::ranges::fill(row, 0.0F);
      for (int c = 0; c < colours.count; ++c) {
        const auto share = static_cast<float>(
            colours.count == 1 ? 1 : scaled_luminance(c == 0, c == 1, c == 2) / luminance_scale);
        curves[c].add(source.row(c, y), share, row.data());
      }
      if (plain.weighted()) std::ranges::copy(plain.row(1, y), result.row(1, y).begin());
    }
  });
  return result;
}

}  // namespace

std::optional<FramePair> ToneMapping::mapped(const std::optional<Transform>& transform) {
  const auto points = sample_points(pair_, transform);
  if (points[0].empty()) return std::nullopt;
  const std::array frames{&pair_.fixed, &pair_.moving};
  const std::array plain{frames[0]->level(0), frames[1]->level(0)};
  const auto reduced = [](Frame* frame) {
    return frame->level(frame->bounds().area() > Pyramid::small_area ? 2 : 0);
  };
  const std::array small{reduced(frames[0]), reduced(frames[1])};
  std::array<Tones, 2> tones;
  std::array<double, 2> burnt_shares{};
  for (const int side : {0, 1}) {
    tones[side] = tones_at(plain[side], points[side]);
    burnt_shares[side] = burnt_share(small[side], tones[side]);
  }
  const int dark = mean_of(tones[0]) < mean_of(tones[1]) ? 0 : 1, bright = 1 - dark;
  const double less = burnt_shares[dark];
  const bool burnt = burnt_shares[bright] >
                     (transform ? burnt_in_overlap : burnt_in_frame) + std::min(2 * less, (1 + less) / 2);
  const bool brighter = transform && mean_of(tones[bright]) > brighter_ratio * mean_of(tones[dark]);
  if (!burnt && !brighter) return std::nullopt;
  parallel_for(2, [&](int side) { std::ranges::sort(tones[side]); });
  // A camera's curve, or the burning out of one colour, bends the highlights.
  if (!burnt && !(straightness(tones[dark], tones[bright]) < straight_enough)) return std::nullopt;

  if (!colours_) colours_ = {frames[0]->colours(), frames[1]->colours()};
  const bool in_colour = (*colours_)[0].count > 1 && (*colours_)[1].count > 1;
  const Colours source = in_colour ? (*colours_)[dark] : Colours::grey(plain[dark]);
  const auto channels_of = [&](int side) {
    return in_colour ? sorted_tones_at((*colours_)[side], points[side]) : std::vector<Tones>{tones[side]};
  };
  const std::vector<ToneCurve> curves =
      curves_between(channels_of(dark), channels_of(bright), transform ? spread_in_overlap : spread_in_frame);
  stand_in_.emplace(frames[dark]->bounds(), [curves, source, grey = plain[dark]](int) {
    return luminance_through(curves, source, grey);
  });
  return dark == 0 ? pair_.with(*stand_in_, pair_.moving) : pair_.with(pair_.fixed, *stand_in_);
}

}  // namespace correlate::registration
