#include "support/reference.h"

#include <array>
#include <cmath>
#include <set>

namespace testing {
namespace {

using correlate::Measure;
using Colour = std::array<double, 3>;

Colour colour_at(const Picture& picture, int x, int y) {
  return {picture.value(x, y, 0), picture.value(x, y, 1), picture.value(x, y, 2)};
}

double luminance(const Colour& colour) {
  return 0.2126 * colour[0] + 0.7152 * colour[1] + 0.0722 * colour[2];
}
bool finite(const Colour& colour) {
  return std::isfinite(colour[0] + colour[1] + colour[2]);
}
double share(const std::vector<double>& plane, std::size_t index) {
  return plane.empty() ? 1 : plane[index];
}

double cover_at(const Picture& picture, int x, int y) {
  return share(picture.alpha, picture.index(x, y)) * share(picture.mask, picture.index(x, y));
}

std::optional<double> paper_for(const Picture& picture) {
  std::set<Colour> inks;
  std::set<double> covers;
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width && inks.size() < 2; ++x) {
      covers.insert(cover_at(picture, x, y));
      if (cover_at(picture, x, y) * share(picture.selection, picture.index(x, y)) > 0 &&
          finite(colour_at(picture, x, y)))
        inks.insert(colour_at(picture, x, y));
    }
  }
  if (inks.size() != 1 || covers.size() == 1) return std::nullopt;
  return luminance(*inks.begin()) > 0.5 ? 0 : 1;
}

}  // namespace

Reference::Reference(const Picture& scene, const Picture& pattern, Measure measure,
                     correlate::Channels channels, double min_overlap)
    : measure_(measure),
      channels_(channels == correlate::Channels::color ? std::max(scene.colours, pattern.colours) : 1),
      min_overlap_(measure == Measure::raw ? 0 : min_overlap),
      scene_(side_of(scene, {})),
      pattern_(side_of(pattern, {})) {
  if (empty() || measure == Measure::raw || measure == Measure::difference) return;
  const auto paper = paper_for(pattern) ? paper_for(pattern) : paper_for(scene);
  scene_ = side_of(scene, paper);
  pattern_ = side_of(pattern, paper);
}

Reference::Side Reference::side_of(const Picture& picture, std::optional<double> paper) const {
  Side side;
  side.width = picture.width;
  side.height = picture.height;
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      Colour colour = colour_at(picture, x, y);
      double weight = finite(colour) ? cover_at(picture, x, y) : 0;
      if (weight == 0) colour = {};
      if (paper) {
        for (double& value : colour) value = weight == 1 ? value : *paper + weight * (value - *paper);
        weight = 1;
      }
      weight *= share(picture.selection, picture.index(x, y));
      if (channels_ < picture.colours) colour[0] = luminance(colour);
      side.values.insert(side.values.end(), colour.begin(), colour.begin() + channels_);
      side.weights.push_back(weight);
      side.opaque &= weight == 1;
      if (weight == 0) continue;
      ++side.count;
      side.low = std::min(side.low, *std::min_element(colour.begin(), colour.begin() + channels_));
      side.high = std::max(side.high, *std::max_element(colour.begin(), colour.begin() + channels_));
    }
  }
  return side;
}

Reference::Truth Reference::at(int x, int y) const {
  const auto each_pair = [&](int channel, const auto& visit) {
    for (int j = std::max(0, -y); j < std::min(pattern_.height, scene_.height - y); ++j) {
      for (int i = std::max(0, -x); i < std::min(pattern_.width, scene_.width - x); ++i) {
        const std::size_t p = static_cast<std::size_t>(j) * pattern_.width + i;
        const std::size_t s = static_cast<std::size_t>(y + j) * scene_.width + (x + i);
        if (const double m = pattern_.weights[p] * scene_.weights[s]; m > 0)
          visit(m, pattern_.values[p * channels_ + channel], scene_.values[s * channels_ + channel]);
      }
    }
  };
  double count = 0, weight = 0, product = 0, gap = 0, covariance = 0, p_spread = 0, s_spread = 0;
  for (int c = 0; c < channels_; ++c) {
    // Means are taken of the differences from one value, so that a flat side's are exactly zero.
    double p_first = 0, s_first = 0, p_mean = 0, s_mean = 0;
    count = weight = 0;
    each_pair(c, [&](double m, double p, double s) {
      if (++count == 1) std::tie(p_first, s_first) = std::pair(p, s);
      weight += m;
      p_mean += m * (p - p_first);
      s_mean += m * (s - s_first);
      product += m * p * s;
      gap += m * (p - s) * (p - s);
    });
    if (count == 0) return {};
    p_mean /= weight;
    s_mean /= weight;
    each_pair(c, [&](double m, double p, double s) {
      const double p_off = p - p_first - p_mean, s_off = s - s_first - s_mean;
      covariance += m * p_off * s_off;
      p_spread += m * p_off * p_off;
      s_spread += m * s_off * s_off;
    });
  }

  Truth truth;
  truth.overlap = count / std::min(scene_.count, pattern_.count);
  truth.scored = truth.overlap >= min_overlap_;
  if (!truth.scored) return truth;
  truth.opaque_inside = scene_.opaque && pattern_.opaque && count == pattern_.count;
  if (measure_ == Measure::raw) {
    truth.score = product;
  } else if (measure_ == Measure::difference) {
    truth.score = 1 - std::sqrt(gap / (weight * channels_));
  } else if (p_spread > 0 && s_spread > 0) {
    truth.score = covariance / (std::sqrt(p_spread) * std::sqrt(s_spread));
    truth.sigma = std::min(std::sqrt(p_spread / weight) / (pattern_.high - pattern_.low),
                           std::sqrt(s_spread / weight) / (scene_.high - scene_.low));
  }
  return truth;
}

}  // namespace testing
