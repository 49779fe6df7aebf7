#include "tones/comparison.h"

#include "core/quantile.h"
#include "image/filters.h"
#include "image/lookup.h"

namespace correlate::tones {
namespace {

// The errors at edges have long tails, so they count so many times their median. An edge that only one frame
// shows counts in part, since it may be blurred or clipped in the other. None is more than about a pixel off.
constexpr float edge_margin = 2.5F, lone_edge_share = 0.25F, most_edge_error = 0.5F;
// A camera mixes the colours, so the lightest adds this share of its error to the others.
constexpr float lightest_share = 0.25F;
constexpr float first_lower_bound = (Response::first_clipped + Response::all_clipped) / 2;

// Each points to a pixel's first plane.
template <int colours>
float compare(const float* one, std::ptrdiff_t own, const float* other, std::ptrdiff_t theirs, float slack) {
  const float a = one[own * 2 * colours], b = other[theirs * 2 * colours];
  const float edge = std::min(a, b) + lone_edge_share * std::max(a, b);
  float lightest = 0, most = 0;
  for (int c = 0; c < colours; ++c) lightest = std::max(lightest, std::min(one[c * own], other[c * theirs]));
  for (int c = 0; c < colours; ++c) {
    const float difference = one[c * own] - other[c * theirs], first = one[(colours + c) * own],
                second = other[(colours + c) * theirs], of_darker = difference < 0 ? first : second;
    const float rendering = slack * (std::min(one[c * own], other[c * theirs]) + lightest_share * lightest);
    const float square =
        difference * difference / (first * first + second * second + edge * edge + rendering * rendering);
    most = std::max(most, of_darker < 0 ? 0 : square);
  }
  return most;
}

// From each of a row's values to its four neighbours.
void largest_steps(std::span<const float> row, const float* above, const float* below, float* __restrict to) {
  for (std::size_t x = 0; x < row.size(); ++x)
    to[x] = std::max(std::abs(above[x] - row[x]), std::abs(below[x] - row[x]));
  for (std::size_t x = 1; x < row.size(); ++x) to[x] = std::max(to[x], std::abs(row[x - 1] - row[x]));
  for (std::size_t x = 1; x < row.size(); ++x) to[x - 1] = std::max(to[x - 1], std::abs(row[x] - row[x - 1]));
}

std::ptrdiff_t plane_step(const Raster& raster) {
  return static_cast<std::ptrdiff_t>(raster.bounds().area());
}

}  // namespace

Tones::Tones(const Raster& picture, const Rect& area, const Raster& gains, const Model& model, float grain,
             int finer)
    : colours_(picture.channels()), planes_(area, 2 * colours_ + 1, false) {
  const Response& response = model.response;
  constexpr int bins = 64;
  std::array<float, bins + 1> slopes{}, deviations{};
  for (int bin = 0; bin <= bins; ++bin) {
    const float value = std::min((static_cast<float>(bin) + 0.5F) / bins, 1.0F);
    slopes.at(bin) = response.slope_at(value);
    deviations.at(bin) = slopes.at(bin) * std::hypot(model.noise.at(value), grain);
  }
  const float clipped = model.exact ? HUGE_VALF : first_lower_bound * response.ceiling();
  const float per_step = std::min(std::ldexp(edge_margin * model.noise.per_step, finer), most_edge_error);
  const Rect& all = picture.bounds();
  for_each_row(area, [&](int y) {
    float* steps = planes_.row(2 * colours_, y).data();
    std::fill_n(steps, area.width, 0.0F);
    std::vector<float> own_slopes(area.width), own_steps(area.width);
    with_widest_lanes([&](auto) {
      for (int c = 0; c < colours_; ++c) {
        const std::span<const float> values(picture.at(c, area.x, y), area.width);
        const float* gain = gains.at(c, area.x, y);
        float *tones = planes_.row(c, y).data(), *errors = planes_.row(colours_ + c, y).data();
        const auto inside = [](float value) { return std::min(std::max(value, 0.0F), 1.0F); };
        look_up(values, response.tones(), 0, Response::steps,
                [=](int x, float tone) { tones[x] = gain[x] * (tone + (values[x] - inside(values[x]))); });
        for (std::size_t x = 0; x < values.size(); ++x) {
          const int bin = static_cast<int>(inside(values[x]) * bins);
          std::tie(errors[x], own_slopes[x]) = std::pair(deviations[bin], slopes[bin]);
        }
        for (std::size_t x = 0; x < values.size(); ++x)
          errors[x] *= (values[x] > clipped ? -gain[x] : gain[x]) * std::max(values[x], 1.0F);
        largest_steps(values, picture.at(c, area.x, std::max(y - 1, all.y)),
                      picture.at(c, area.x, std::min(y + 1, all.bottom() - 1)), own_steps.data());
        for (std::size_t x = 0; x < values.size(); ++x)
          steps[x] = std::max(steps[x], per_step * own_steps[x] * gain[x] * own_slopes[x]);
      }
    });
  });
}

float Tones::disagreement(const Tones& other, Point pixel, float slack) const {
  return (colours_ == 3 ? compare<3> : compare<1>)(planes_.at(0, pixel.x, pixel.y), plane_step(planes_),
                                                   other.planes_.at(0, pixel.x, pixel.y),
                                                   plane_step(other.planes_), slack);
}

void Tones::disagreements(const Tones& other, int y, float slack, float* __restrict row) const {
  const float *own = planes_.row(0, y).data(), *theirs = other.planes_.row(0, y).data();
  const std::ptrdiff_t step = plane_step(planes_);
  const int width = bounds().width;
  with_widest_lanes([&](auto) {
    for (int x = 0; x < width && colours_ == 3; ++x)
      row[x] = compare<3>(own + x, step, theirs + x, step, slack);
    for (int x = 0; x < width && colours_ == 1; ++x)
      row[x] = compare<1>(own + x, step, theirs + x, step, slack);
  });
}

float grain_of(const Raster& picture) {
  constexpr int blocks = 400, side = 6;
  const Rect inner{picture.bounds().x, picture.bounds().y, picture.bounds().width - side,
                   picture.bounds().height - side};
  const int channel = picture.channels() / 2;
  std::vector<float> variances;
  for (int block = 0; block < blocks && !inner.empty(); ++block) {
    const Point corner = scattered_in(inner, block);
    float sum = 0;
    for (int i = 0; i < side * side; ++i) {
      const float* pixel = picture.at(channel, corner.x + i % side, corner.y + i / side);
      // This cancels gradients, and doubles the noise.
      const float twist = pixel[0] - pixel[1] - pixel[picture.pitch()] + pixel[picture.pitch() + 1];
      sum += twist * twist / 4;
    }
    // Clipped parts have none.
    if (sum > 0) variances.push_back(sum / (side * side));
  }
  return variances.empty() ? 0 : std::sqrt(quantile(variances, 1, 4));
}

Raster uniform(const Rect& area, int colours, const Colour& colour) {
  Raster raster(area, colours, false);
  for (int c = 0; c < colours; ++c)
    for (int y = area.y; y < area.bottom(); ++y) std::ranges::fill(raster.row(c, y), colour.at(c % 3));
  return raster;
}

}  // namespace correlate::tones
