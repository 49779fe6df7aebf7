#include "blend/labelling.h"
#include "image/filters.h"
#include "support/harness.h"
#include "support/picture.h"
#include "tones/model.h"

namespace testing::tones_tests {
namespace {

using namespace correlate;

double s_curve(double tone) {
  const double inside = std::min(tone, 1.0);
  return 0.5 * inside + 0.5 * inside * inside * (3 - 2 * inside);
}

// Neighbours in a row, of which a fifth of the matches show different things.
std::vector<tones::Match> matches_of(const std::vector<tones::Colour>& exposures, double step,
                                     const std::function<double(Spot)>& shading, unsigned seed) {
  Random random(seed);
  std::vector<tones::Match> matches(6000);
  for (tones::Match& match : matches) {
    const int first = between(random, 0, static_cast<int>(exposures.size()) - 2);
    const Spot place(step - 0.8 + (1.6 - step) * uniform(random), 1.2 * uniform(random) - 0.6);
    double tone = 0.1 + 0.8 * uniform(random);
    for (const int side : {0, 1}) {
      if (side == 1 && between(random, 0, 4) == 0) tone = uniform(random);
      tones::Sample& sample = match.at(side) = {first + side, {}, 0, place - step * side};
      for (int c = 0; c < 3; ++c)
        sample.value.at(c) =
            static_cast<float>(s_curve(tone * exposures[first + side].at(c) * shading(sample.place)) +
                               0.01 * (uniform(random) - 0.5));
    }
  }
  return matches;
}

void a_bracket_tells_its_response_and_noise() {
  const std::vector<tones::Colour> exposures{{0.5, 0.5, 0.5}, {1.05F, 1, 0.9F}, {1.7F, 1.7F, 1.7F}};
  for (unsigned seed = 0; seed < 4; ++seed) {
    const tones::Model model =
        fit_model(matches_of(exposures, 0, [](Spot) { return 1; }, seed), {3, 3, srgb_encoding});
    for (int c = 0; c < 3; ++c) {
      for (const double tone : {0.15, 0.4, 0.7, 0.85}) {
        const float carried = model.response.value_of(
            model.gain(0, 1).at(c) * model.response.tone_of(static_cast<float>(s_curve(tone / 2))));
        CHECK(std::abs(carried - s_curve(tone * exposures[1].at(c))) < 0.006, "seed ", seed, ", tone ", tone,
              ": ", carried);
      }
    }
    CHECK(model.noise.at(0.5) > 0.002 && model.noise.at(0.5) < 0.006, model.noise.at(0.5));
  }
}

void shading_is_told_from_exposure() {
  const auto fitted = [](const std::vector<float>& levels, const std::function<double(Spot)>& shading) {
    std::vector<tones::Colour> exposures;
    tones::Frames frames{static_cast<int>(levels.size()), 3, srgb_encoding};
    for (const float level : levels) {
      exposures.push_back({level, level, level});
      frames.middles.emplace_back(static_cast<double>(frames.middles.size()));
    }
    return fit_model(matches_of(exposures, 1, shading, 1), frames);
  };
  const tones::Model lamp =
      fitted({1, 1, 1, 1, 1}, [](Spot place) { return std::exp(-0.08 * place.real()); });
  CHECK(std::abs(lamp.gain(0, 4)[1] - 1) < 0.01 && lamp.shading(0.5) < -0.03, lamp.gain(0, 4)[1]);
  const tones::Model lens =
      fitted({1, 0.7F, 1.1F, 0.8F, 1}, [](Spot place) { return 1 - 0.2 * std::norm(place); });
  CHECK(std::abs(lens.gain(0, 4)[1] - 1) < 0.02 && std::abs(lens.shading(0.6) - lens.shading(-0.6)) < 0.01 &&
            std::abs(lens.shading(0.7) - std::log(0.9)) < 0.025,
        lens.gain(0, 4)[1], " ", lens.shading(0.7));
}

void two_labels_get_the_cheapest_labelling() {
  const Rect area{-1, 2, 4, 3};
  for (unsigned seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const auto random_costs = [&](double most) {
      const Raster costs(area, 1, false);
      for_each_pixel(
          area, [&](Point at) { *costs.at(0, at.x, at.y) = static_cast<float>(most * uniform(random)); });
      return costs;
    };
    const Raster seams = random_costs(0.1 * (seed % 5));
    const blend::Costs costs{{random_costs(1), random_costs(1)},
                             [&](int, int, Point at) { return *seams.at(0, at.x, at.y); }};
    const auto total = [&](const auto& label_at) {
      double sum = 0;
      for_each_pixel(area, [&](Point at) {
        sum += *costs.data[label_at(at)].at(0, at.x, at.y);
        for (const Point other : neighbours_of(at))
          if (area.contains({other.x, other.y, 1, 1}) && label_at(other) != label_at(at))
            sum += costs.seam(0, 1, at);
      });
      return sum;
    };
    double least = HUGE_VAL;
    for (unsigned bits = 0; bits < 1U << area.area(); ++bits)
      least = std::min(least, total([&](Point at) { return bits >> area.index_of(at.x, at.y) & 1U; }));
    const blend::Labelling found = cheapest_labelling(area, costs, {});
    CHECK(total([&](Point at) { return found.at(at); }) < least + 1e-5, "seed ", seed);
  }
}

// Far from either end, so the flow takes many rounds.
void a_seam_follows_a_winding_valley() {
  const Rect area{0, 0, 150, 90};
  const auto valley = [](int y) { return 75 + static_cast<int>(50 * std::sin(y / 60.0)); };
  for (const int first : {0, 1}) {
    const blend::Costs costs{{zeros(area), zeros(area)}, [&](int, int, Point at) {
                               return std::abs(at.x - valley(at.y)) <= 2 ? 0.01F : 1.0F + at.x % 3;
                             }};
    for (int y = 0; y < area.height; ++y)
      *costs.data[1 - first].at(0, 0, y) = *costs.data[first].at(0, area.width - 1, y) = HUGE_VALF;
    const blend::Labelling found = cheapest_labelling(area, costs, {});
    for_each_pixel(area, [&](Point at) {
      const int beyond = at.x - valley(at.y);
      CHECK(std::abs(beyond) <= 2 || found.at(at) == (beyond < 0 ? first : 1 - first), at.x, " ", at.y);
    });
  }
}

const Group group("tones",
                  {TEST(a_bracket_tells_its_response_and_noise), TEST(shading_is_told_from_exposure),
                   TEST(two_labels_get_the_cheapest_labelling), TEST(a_seam_follows_a_winding_valley)});

}  // namespace
}  // namespace testing::tones_tests
