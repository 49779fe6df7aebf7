#include "retouch/even_light.h"

#include <Eigen/Cholesky>

#include "image/filters.h"
#include "resample/resample.h"
#include "tones/matches.h"

namespace correlate::retouch {
namespace {

constexpr std::size_t lit_cells = 40'000, broad_cells = 300, most_lit_pairs = 8000;
// The light is compared over this share of the picture's size.
constexpr double compared_span = 0.2;
// Broad patches are evened out too, unless a repeat is over this share of the picture, and would be taken for
// one.
constexpr double largest_fine_repeat = 0.05;

// Moves that take the texture onto itself; without a lattice, any will do.
std::array<Transform, 2> symmetries(const Rect& area, const std::optional<Lattice>& lattice) {
  const double span = compared_span * std::min(area.width, area.height);
  const Transform nodes = lattice ? lattice->nodes : Transform();
  const auto along = [&](Spot axis) {
    const double count = std::max(std::round(span / std::abs(nodes.step_at(0, axis))), 1.0);
    return nodes.after(Transform::translation(count * axis)).after(nodes.inverse());
  };
  return {along(1), along({0, 1})};
}

// The logarithm of the shading, fitted to the differences between places that should look alike.
tones::Shading shading_of(const Raster& logarithms, const std::array<Transform, 2>& moves) {
  constexpr int terms = tones::Shading::terms;
  using Terms = Eigen::Matrix<double, terms, 1>;
  const Rect& all = logarithms.bounds();
  const auto terms_at = [&](Spot at) {
    return Terms(tones::Shading::terms_at((at - centre_of(all)) / radius_of(all)).data());
  };
  std::vector<std::pair<Terms, double>> pairs;
  for (const Transform& move : moves) {
    const Raster moved = resampled(logarithms, move, all);
    for (int i = 0; std::cmp_less(i, std::min(all.area(), most_lit_pairs)); ++i) {
      const Point at = scattered_in(all, i);
      const Spot here = centre_of({at.x, at.y, 1, 1});
      if (std::min(moved.weight(at), logarithms.weight(at)) > 0.5F)
        pairs.emplace_back(terms_at(move(here)) - terms_at(here),
                           *moved.at(0, at.x, at.y) - *logarithms.at(0, at.x, at.y));
    }
  }
  // Least absolute deviations, so that a stain, or a slight misfit at the edges, is not taken for light.
  Terms amounts = Terms::Zero();
  for (int round = 0; round < 8; ++round) {
    Eigen::Matrix<double, terms, terms> normal = decltype(normal)::Zero();
    Terms sums = Terms::Zero();
    double total = 1;
    for (const auto& [change, difference] : pairs) {
      const double weight = round == 0 ? 1 : 1 / (std::abs(difference - change.dot(amounts)) + 1e-3);
      normal.noalias() += weight * change * change.transpose();
      sums += weight * difference * change;
      total += weight;
    }
    amounts = (normal + 5e-5 * total * decltype(normal)::Identity()).ldlt().solve(sums);
  }
  tones::Shading shading;
  std::ranges::copy(amounts, shading.amounts.begin());
  return shading;
}

}  // namespace

Reduced evening_gains(const PreparedLayer& layer, const Rect& area, const std::optional<Lattice>& lattice) {
  const int level = level_within(area, lit_cells);
  const Raster picture = blurred(read_raster(layer, area, layer.layer().colours(), level), 2);
  const Rect& all = picture.bounds();
  const Raster gains = zeros(all, picture.channels()), weights = weights_of(picture);
  std::array<Transform, 2> moves = symmetries(area, lattice);
  for (Transform& move : moves) move = move.between_levels(level, level);
  const bool is_fine = !lattice || std::abs(lattice->steps()[0]) + std::abs(lattice->steps()[1]) <
                                       2 * largest_fine_repeat * std::min(area.width, area.height);
  // Noise about black makes no ratio.
  const float black = 0.03F * std::abs(extremes_of(lightest_of(picture)).second) + 1e-30F;
  for (int c = 0; c < picture.channels(); ++c) {
    const Raster logarithms = with_weights(
        combined([black](float value) { return std::log(std::max(value, 0.0F) + black); }, picture.plane(c)),
        weights);
    const tones::Shading shading = shading_of(logarithms, moves);
    const Raster light = gains.plane(c);
    for_each_pixel(all, [&](Point at) {
      *light.at(0, at.x, at.y) =
          static_cast<float>(shading((centre_of({at.x, at.y, 1, 1}) - centre_of(all)) / radius_of(all)));
    });
    if (is_fine) {
      update(logarithms, [](float& value, float known) { value -= known; }, light);
      const int times = level_within(all, broad_cells);
      update(
          light, [](float& known, float more) { known += more; },
          enlarged(blurred(filled_in(halved(logarithms, times)), 2), all, times));
    }
    const auto mean = static_cast<float>(tones::mean_value(with_weights(light, weights)));
    update(light, [mean](float& value) { value = std::exp(mean - value); });
  }
  return {gains, level};
}

}  // namespace correlate::retouch
