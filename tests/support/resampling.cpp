#include "support/resampling.h"

#include "support/harness.h"
#include "support/trial.h"

namespace testing {
namespace {

using correlate::Interpolation;
using correlate::Resampling;
using correlate::Spot;

double light_of(double stored, const correlate::Encoding& curve) {
  return stored <= curve.toe_end ? stored / curve.toe_slope
                                 : std::pow((stored + curve.offset) / (1 + curve.offset), curve.gamma);
}

double filter_of(double distance, Interpolation interpolation) {
  if (interpolation == Interpolation::linear) return std::max(1 - std::abs(distance), 0.0);
  const double angle = std::numbers::pi * distance;
  return std::abs(distance) >= 3 ? 0
         : distance == 0         ? 1
                                 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
}

// The light of each colour times alpha, then alpha. `picture` holds light.
std::array<double, 4> reference_pixel(const Picture& picture, const Resampling& resampling, Spot to) {
  const Spot from = resampling.warp.backward(to), across = resampling.warp.backward(to + 1.0) - from,
             down = resampling.warp.backward(to + Spot(0, 1)) - from;
  const double span_x = std::hypot(across.real(), down.real()),
               span_y = std::hypot(across.imag(), down.imag());
  const auto covered = [](double place, double span, int length) {
    return std::max(std::min(place + span / 2, 1.0 * length) - std::max(place - span / 2, 0.0), 0.0) / span;
  };
  const double cover =
      covered(from.real(), span_x, picture.width) * covered(from.imag(), span_y, picture.height);
  if (!(cover > 0)) return {};
  // A reduction by under 2 % counts as none, and by 4 % the filter has caught up.
  const auto widening = [](double span) { return span < 1.04 ? std::max(1 + 2 * (span - 1.02), 1.0) : span; };
  const double wide_x = widening(span_x), wide_y = widening(span_y);
  std::array<double, 4> sums{}, low{}, high{};
  low.fill(HUGE_VAL);
  high.fill(-HUGE_VAL);
  double total = 0;
  const correlate::Point centre = correlate::pixel_at(from);
  const Rect taps = Rect{centre.x, centre.y, 1, 1}.grown(static_cast<int>(3 * std::max(wide_x, wide_y)) + 1);
  std::vector<double> filter_across(taps.width);
  for (int x = taps.x; x < taps.right(); ++x)
    filter_across[x - taps.x] = filter_of((x + 0.5 - from.real()) / wide_x, resampling.interpolation);
  for (int y = taps.y; y < taps.bottom(); ++y) {
    const double dy = (y + 0.5 - from.imag()) / wide_y, filter_down = filter_of(dy, resampling.interpolation);
    for (int x = taps.x; x < taps.right() && std::abs(dy) < 3; ++x) {
      const double dx = (x + 0.5 - from.real()) / wide_x;
      const int column = std::clamp(x, 0, picture.width - 1), row = std::clamp(y, 0, picture.height - 1);
      const double alpha = picture.alpha.empty() ? 1 : picture.alpha[picture.index(column, row)];
      const double weight = filter_across[x - taps.x] * filter_down;
      total += weight;
      for (int c = 0; c < 4; ++c) {
        const double value = c == 3 ? alpha : picture.value(column, row, c);
        sums[c] += weight * value * (c == 3 ? 1 : alpha);
        if (std::max(std::abs(dx), std::abs(dy)) > 1 || (c < 3 && alpha == 0)) continue;
        low[c] = std::min(low[c], value);
        high[c] = std::max(high[c], value);
      }
    }
  }
  std::array<double, 4> pixel{0, 0, 0, cover * std::clamp(sums[3] / total, low[3], high[3])};
  for (int c = 0; c < 3 && pixel[3] > 0; ++c)
    pixel[c] = pixel[3] * std::clamp(sums[c] / std::max(sums[3], 1e-20), low[c], high[c]);
  return pixel;
}

}  // namespace

Picture warped(const Picture& picture, const Resampling& resampling, const correlate::Control& control) {
  const Rect& area = resampling.area;
  Picture result(area.width, area.height, picture.colours, picture.type, [](int, int, int) { return 0; });
  if (resampling.alpha) result.alpha.resize(area.area());
  const auto keep = [&](const Rect& band, const std::byte* bytes) {
    correlate::with_sample_type(picture.type, [&]<typename Sample>(Sample) {
      auto take = [sample = reinterpret_cast<const Sample*>(bytes)]() mutable {
        return static_cast<double>(*sample++) / correlate::full_scale_of<Sample>();
      };
      for (std::size_t i = area.index_of(band.x, band.y); i < area.index_of(band.x, band.bottom()); ++i) {
        for (int c = 0; c < picture.colours; ++c) result.values[i * picture.colours + c] = take();
        if (resampling.alpha) result.alpha[i] = take();
      }
    });
  };
  warp_layer(shared_correlator().context(), picture.prepared()->layer(), resampling, keep, control);
  return result;
}

Picture warped_and_checked(const Picture& picture, const Resampling& resampling, double tolerance) {
  Picture result = warped(picture, resampling);
  Picture light = picture;
  for (double& value : light.values) value = light_of(value, resampling.encoding);
  // Where a pixel just enters the main lobe, rounding decides whether it bounds the result.
  int misses = 0;
  double worst = 0;
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      const auto truth =
          reference_pixel(light, resampling, Spot(resampling.area.x + x + 0.5, resampling.area.y + y + 0.5));
      const double alpha = resampling.alpha ? result.alpha[result.index(x, y)] : truth[3];
      double error = std::abs(alpha - truth[3]);
      for (int c = 0; c < 3; ++c) {
        CHECK(std::isfinite(result.value(x, y, c)));
        error = std::max(error,
                         std::abs(alpha * light_of(result.value(x, y, c), resampling.encoding) - truth[c]));
      }
      misses += error > tolerance ? 1 : 0;
      worst = std::max(worst, error);
    }
  }
  CHECK(misses * 500 <= result.width * result.height, misses, " pixels are off, by up to ", worst);
  return result;
}

}  // namespace testing
