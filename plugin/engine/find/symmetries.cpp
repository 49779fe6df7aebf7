#include "find/symmetries.h"

#include "core/parallel.h"
#include "find/pose_search.h"
#include "register/overlap_score.h"

namespace correlate::find {
namespace {

// As it is searched for, the turned pattern scores at least the first, and the second more than a few steps
// to either side. A round one has no such peaks, and is turned by the refiner.
constexpr double least_symmetry = 0.7, least_peak = 0.005;
// A turn is made precise on so many pixels at most.
constexpr std::size_t most_polished_pixels = 5000;

}  // namespace

std::vector<Transform> near_symmetries_of(const Model& model, double most_angle, const Control& control) {
  const Spot centre = centre_of(model.rect());
  const auto score_at = [&](int level, const Transform& turn) {
    return overlap_score(model.level(level), model.plain(level), turn.between_levels(level, level),
                         Measure::normalized)
        .score;
  };
  const int coarse = model.level_for(1, model.search_level(1)),
            fine = std::min(coarse, level_within(model.rect(), most_polished_pixels));
  // Half a pose's step apart.
  const int count = static_cast<int>(720 * degree * std::ldexp(model.spread(), -coarse) / pose_step) + 1;
  const auto turn_of = [&](int step) {
    return Transform::taking(centre, centre, std::polar(1.0, 360 * degree * step / count));
  };
  // No peak lies beside a turn that is left out.
  std::vector<double> scores(count, HUGE_VAL);
  parallel_for(count, [&](int step) {
    control.check();
    if (std::min(step, count - step) <= most_angle / 360 * count + 3)
      scores[step] = score_at(coarse, turn_of(step));
  });
  std::vector<Transform> turns;
  for (int step = 2; step < count - 1; ++step) {
    const auto around = [&](int reach) {
      return std::max(scores[(step + reach) % count], scores[step - reach]);
    };
    if (scores[step] >= std::max(least_symmetry, around(1)) && scores[step] > around(2) + least_peak &&
        scores[step] < HUGE_VAL)
      turns.push_back(turn_of(step));
  }
  parallel_for(static_cast<int>(turns.size()), [&](int index) {
    const auto scored = [&](const Transform& turn) {
      return std::abs(turn.scale() - 1) < 1e-9 ? std::optional(Found{turn, score_at(fine, turn)})
                                               : std::nullopt;
    };
    turns[index] = polished({turns[index], score_at(fine, turns[index])}, std::ldexp(0.25, coarse),
                            std::ldexp(0.05, fine), model, scored)
                       .pose;
  });
  return turns;
}

}  // namespace correlate::find
