#include "tones/colour_map.h"

#include <Eigen/Cholesky>

#include "core/quantile.h"
#include "image/filters.h"
#include "image/lookup.h"
#include "tones/model.h"

namespace correlate::tones {
namespace {

constexpr int map_knots = ColourMap::knots, map_terms = map_knots + ColourMap::mixing_terms;
constexpr std::size_t most_colour_pairs = 5000;
constexpr int map_rounds = 10, first_guesses = 60;
// The usual residual is the one that this share of the pairs stays under, and Tukey's cut-off is so many
// times that.
constexpr int usual_percent = 40;
constexpr double map_cutoff = 8;
// The priors weigh as much as this share of all the pairs: that a curve is straight, that it keeps the
// contrast, and that channels do not mix. They decide for the colours that only a new thing has.
constexpr double straight_share = 3e-3, level_share = 1e-3, unmixed_share = 3e-4;
// The pictures show the same if the usual residual is under this share of the target's own median deviation.
constexpr double most_unexplained = 0.35;

struct ColourPair {
  Colour source{}, target{};
  double weight = 0;
};

// What the other two channels add, by the amounts after the knots'.
std::array<float, ColourMap::mixing_terms> mixing_of(float low, float per_range, float own, float second,
                                                     float third) {
  const float lightness = std::min(std::max((own - low) * per_range, 0.0F), 1.0F) - 0.5F,
              one = (second - own) * per_range, other = (third - own) * per_range;
  return {one, other, one * lightness, other * lightness};
}

// Calls `term` with the number and the value of each that is not 0.
void for_each_term(const ColourMap::Channel& channel, float own, float second, float third,
                   const auto& term) {
  const float share = (own - channel.low) / (channel.high - channel.low), place = share * (map_knots - 1);
  const int knot = static_cast<int>(std::min(std::max(place, 0.0F), map_knots - 2.0F));
  const float along = place - static_cast<float>(knot);
  term(knot, 1 - along);
  term(knot + 1, along);
  for (int number = map_knots;
       const float factor : mixing_of(channel.low, 1 / (channel.high - channel.low), own, second, third))
    term(number++, factor);
}

float mapped_value(const ColourMap::Channel& channel, float own, float second, float third) {
  float value = own;
  for_each_term(channel, own, second, third,
                [&](int term, float factor) { value += channel.amounts[term] * factor; });
  return value;
}

// The same for a row.
void map_row(ColourMap::Channel channel, std::span<const float> own, const float* second, const float* third,
             float* __restrict to) {
  const float per_range = 1 / (channel.high - channel.low);
  look_up<true>(own, std::span(channel.amounts).first(map_knots), channel.low, per_range * (map_knots - 1),
                [&](int x, float change) {
                  const auto mixing = mixing_of(channel.low, per_range, own[x], second[x], third[x]);
                  for (int term = 0; term < ColourMap::mixing_terms; ++term)
                    change += channel.amounts[map_knots + term] * mixing[term];
                  to[x] = own[x] + change;
                });
}

// Pixels at edges count less, since the pictures never lie exactly on each other.
std::vector<ColourPair> colour_pairs(const Raster& source, const Raster& target, const Raster& weights) {
  std::vector<ColourPair> pairs;
  std::vector<float> steps;
  const Rect& all = weights.bounds();
  for (int i = 0; std::cmp_less(i, all.area()) && pairs.size() < most_colour_pairs; ++i) {
    const Point at = scattered_in(all, i);
    if (*weights.at(0, at.x, at.y) <= 0.5F) continue;
    ColourPair& pair = pairs.emplace_back();
    float& step = steps.emplace_back();
    for (int c = 0; c < 3; ++c) {
      const int plane = c % source.channels();
      pair.source.at(c) = *source.at(plane, at.x, at.y);
      pair.target.at(c) = *target.at(plane, at.x, at.y);
      for (const auto [x, y] : neighbours_of(at))
        step = std::max(step, std::abs(source.nearest(plane, x, y) - pair.source.at(c)));
    }
  }
  const double usual = pairs.empty() ? 0 : quantile(steps, 3, 4) + std::ranges::max(steps) / 20 + 1e-30;
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i].weight = 1 / (1 + std::pow(steps[i] / usual, 2));
  return pairs;
}

// Those of the identity, or of the best gains and offsets that two pairs give. The full map must grow from so
// plain a start, since it could explain an edit too, such as all that is orange turning blue.
std::vector<double> first_residuals(std::span<const ColourPair> pairs) {
  std::vector<double> best, residuals(pairs.size());
  double least = HUGE_VAL;
  for (int guess = 0; guess < first_guesses; ++guess) {
    const auto [u, v] = scattered(guess);
    const auto count = static_cast<double>(pairs.size());
    const ColourPair &one = pairs[static_cast<std::size_t>(u * count)],
                     &other = pairs[static_cast<std::size_t>(v * count)];
    std::ranges::fill(residuals, 0.0);
    for (int c = 0; c < 3; ++c) {
      const double rise = one.source.at(c) - other.source.at(c);
      const double gain =
          guess == 0 || rise == 0 ? 1 : std::clamp((one.target.at(c) - other.target.at(c)) / rise, 0.2, 5.0);
      const double offset = guess == 0 ? 0 : one.target.at(c) - gain * one.source.at(c);
      for (std::size_t i = 0; const ColourPair& pair : pairs)
        residuals[i++] += std::abs(gain * pair.source.at(c) + offset - pair.target.at(c)) / 3;
    }
    if (const double usual = quantile(residuals, 1, 2); usual < least)
      std::tie(best, least) = std::pair(residuals, usual);
  }
  return best;
}

void fit_channel(ColourMap::Channel& channel, int c, std::span<const ColourPair> pairs,
                 std::span<const double> trust) {
  using Terms = Eigen::Matrix<double, map_terms, 1>;
  Eigen::Matrix<double, map_terms, map_terms> normal = decltype(normal)::Zero();
  Terms sums = Terms::Zero();
  double total = 1e-30;
  for (std::size_t i = 0; const auto& [source, target, plain] : pairs) {
    const double weight = plain * trust[i++];
    Terms terms = Terms::Zero();
    for_each_term(channel, source.at(c), source.at((c + 1) % 3), source.at((c + 2) % 3),
                  [&](int term, float factor) { terms[term] = factor; });
    normal.noalias() += weight * terms * terms.transpose();
    sums += weight * (target.at(c) - source.at(c)) * terms;
    total += weight;
  }
  const Eigen::Vector3d bend(1, -2, 1);
  for (int knot = 0; knot + 2 < map_knots; ++knot)
    normal.block<3, 3>(knot, knot) += straight_share * total * bend * bend.transpose();
  const Eigen::Vector2d rise(-1, 1);
  for (int knot = 0; knot + 1 < map_knots; ++knot)
    normal.block<2, 2>(knot, knot) += level_share * total * rise * rise.transpose();
  for (int term = 0; term < map_terms; ++term)
    normal(term, term) += (term < map_knots ? 1e-7 : unmixed_share) * total;
  const Terms amounts = normal.ldlt().solve(sums);
  std::ranges::transform(amounts, channel.amounts.begin(),
                         [](double amount) { return static_cast<float>(amount); });
}

}  // namespace

ColourMap::ColourMap(const Raster& source, const Raster& target, const Raster& weights) {
  const std::vector<ColourPair> pairs = colour_pairs(source, target, weights);
  if (std::ssize(pairs) < 4 * std::ptrdiff_t{map_terms}) return;
  float low = HUGE_VALF, high = -HUGE_VALF;
  std::vector<float> middles;
  for (const ColourPair& pair : pairs) {
    low = std::min(low, std::ranges::min(pair.source));
    high = std::max(high, std::ranges::max(pair.source));
    middles.push_back(pair.target[1]);
  }
  if (!(high > low)) return;
  channels_.assign(source.channels(), {low, high});
  std::vector<double> trust(pairs.size()), residuals = first_residuals(pairs);
  for (int round = 0; round < map_rounds; ++round) {
    const double cutoff = map_cutoff * quantile(residuals, usual_percent, 100) + 4e-3 * (high - low);
    std::ranges::transform(residuals, trust.begin(), [&](double residual) {
      return std::pow(std::max(1 - std::pow(residual / cutoff, 2), 0.0), 2);
    });
    std::ranges::fill(residuals, 0.0);
    for (int c = 0; c < source.channels(); ++c) {
      fit_channel(channels_[c], c, pairs, trust);
      for (std::size_t i = 0; const auto& [from, to, weight] : pairs)
        residuals[i++] +=
            std::abs(mapped_value(channels_[c], from.at(c), from.at((c + 1) % 3), from.at((c + 2) % 3)) -
                     to.at(c)) /
            source.channels();
    }
  }
  for (const float middle = quantile(middles, 1, 2); float& value : middles) value = std::abs(value - middle);
  if (quantile(residuals, usual_percent, 100) >
      most_unexplained * quantile(middles, 1, 2) + 0.01 * (high - low))
    channels_.clear();
}

void ColourMap::apply(const Raster& picture) const {
  if (channels_.empty()) return;
  const int colours = picture.channels();
  for_each_row(picture.bounds(), [&](int y) {
    std::vector<float> old;
    for (int c = 0; c < colours; ++c)
      old.insert(old.end(), picture.row(c, y).begin(), picture.row(c, y).end());
    const std::size_t width = picture.bounds().width;
    const auto row = [&](int c) { return std::span(old).subspan(c % colours * width, width); };
    with_widest_lanes([&](auto) {
      for (int c = 0; c < colours; ++c)
        map_row(channels_[c], row(c), row(c + 1).data(), row(c + 2).data(), picture.row(c, y).data());
    });
  });
}

}  // namespace correlate::tones
