#include "align/constellation.h"

#include "align/agreement.h"

namespace correlate::align {
namespace {

// Poses are guessed from the brightest few stars, and judged by more.
constexpr std::size_t stars_to_guess = 16, stars_to_judge = 60;
// How near two stars must come to be one, in pixels of their level.
constexpr double guess_tolerance = 3, fit_tolerance = 1.5;
// Unrelated skies should match less than once in a million.
constexpr double least_surprise = 14;

struct Sky {
  std::vector<Star> stars;
  Rect bounds;

  // Leaves out hot pixels, which are narrow and at the same place in the other frame.
  Sky(Frame& frame, Frame& other, int level)
      : stars(frame.stars(level)), bounds(at_level(frame.bounds(), level)) {
    std::erase_if(stars, [&](const Star& star) {
      return std::ranges::any_of(other.stars(level), [&](const Star& twin) {
        return (star.narrow || twin.narrow) &&
               std::norm(twin.place - star.place) < 9 * (star.variance + twin.variance);
      });
    });
    stars.resize(std::min(stars.size(), stars_to_judge));
  }

  [[nodiscard]] bool shows(Spot place) const {
    const Point pixel = pixel_at(place);
    return bounds.contains({pixel.x, pixel.y, 1, 1});
  }

  // Of stars per pixel around a place, not counting one that is there. Chance finds more in a cluster.
  [[nodiscard]] double density_at(Spot place) const {
    constexpr double radius = 40;
    const auto near = std::ranges::count_if(stars, [&](const Star& star) {
      return std::abs(star.place - place) > fit_tolerance && std::abs(star.place - place) < radius;
    });
    return std::max(static_cast<double>(near) / (std::numbers::pi * radius * radius),
                    static_cast<double>(stars.size()) / static_cast<double>(bounds.area()));
  }
};

class Constellation {
 public:
  Constellation(const Pair& pair, int level)
      : pair_(pair),
        level_(level),
        fixed_(pair.fixed, pair.moving, level),
        moving_(pair.moving, pair.fixed, level),
        anchors_(pair.freedom().angle ? 2 : 1) {}

  [[nodiscard]] Verdict match() const {
    const std::vector<Pose> all = guesses();
    std::vector<Link> links;
    for (const Pose& guess : all) {
      const auto is_known = [&](const Pose& pose) {
        return std::ranges::any_of(links, [&](const Link& link) {
          return link.pose.distance_to(pose, moving_.bounds) < 2 * guess_tolerance;
        });
      };
      if (const std::optional<Link> link = is_known(guess) ? std::nullopt : tried(guess, all.size());
          link && !is_known(link->pose))
        links.push_back(*link);
    }
    if (links.empty()) return Failure::no_match;
    std::ranges::stable_sort(links, std::greater(), &Link::evidence);
    if (links.size() > 1 && links[1].evidence > links[0].evidence / 3) return Failure::ambiguous;
    const Pose pose = links[0].pose.between_levels(-level_, -level_);
    if (const std::optional<Failure> failure = broken_limit(pair_, pose)) return *failure;
    return Link{pose.snapped(pair_.moving.bounds(), 0.002).value_or(pose), std::ldexp(links[0].error, level_),
                links[0].evidence};
  }

  // Only by wide stars, since a hot pixel that was noticed in one frame alone is still on its list.
  [[nodiscard]] bool refutes(const Pose& pose) {
    for (Sky* sky : {&fixed_, &moving_}) std::erase_if(sky->stars, std::mem_fn(&Star::narrow));
    const std::size_t possible = could_meet(pose), met = couples_under(pose, guess_tolerance).size();
    // Hot pixels always vote for staying put, and two side by side pass for a star.
    if (pose.distance_to({}, moving_.bounds) < 1) return possible > 0 && 2 * met <= possible;
    return possible >= 4 && 4 * met <= possible;
  }

 private:
  struct Couple {
    Spot fixed, moving;
    double weight;
  };

  // Each lays one star on another, and if it may turn, a second on a second.
  [[nodiscard]] std::vector<Pose> guesses() const {
    const auto brightest = [](const Sky& sky) {
      return std::span(sky.stars).first(std::min(sky.stars.size(), stars_to_guess));
    };
    const std::span<const Star> fixed = brightest(fixed_), moving = brightest(moving_);
    std::vector<Pose> poses;
    for (std::size_t first = 0; first < fixed.size(); ++first) {
      for (const Star& twin : moving) {
        if (anchors_ == 1) poses.push_back({1, fixed[first].place - twin.place});
        for (const Star& second : fixed.first(anchors_ == 1 ? 0 : first))
          for (const Star& second_twin : moving)
            if (const auto turn =
                    turn_between(second.place - fixed[first].place, second_twin.place - twin.place))
              poses.push_back(Pose::taking(twin.place, fixed[first].place, *turn));
      }
    }
    return poses;
  }

  [[nodiscard]] std::optional<Spot> turn_between(Spot fixed, Spot moving) const {
    if (moving == 0.0) return std::nullopt;
    const double scale = std::abs(fixed / moving);
    if (pair_.freedom().scale)
      return scale > 0.49 && scale < 2.04 ? std::optional(fixed / moving) : std::nullopt;
    if (std::abs(std::abs(fixed) - std::abs(moving)) > fit_tolerance) return std::nullopt;
    return fixed / moving / scale;
  }

  [[nodiscard]] std::vector<Couple> couples_under(const Pose& pose, double tolerance) const {
    std::vector<Couple> couples;
    for (const Star& star : moving_.stars) {
      const Spot place = pose(star.place);
      const auto twin = std::ranges::find_if(fixed_.stars, [&](const Star& other) {
        return std::norm(other.place - place) < tolerance * tolerance;
      });
      if (twin != fixed_.stars.end())
        couples.push_back({twin->place, star.place, 1 / (star.variance + twin->variance)});
    }
    return couples;
  }

  [[nodiscard]] std::size_t could_meet(const Pose& pose) const {
    const auto shown = [](const Sky& sky, const Pose& onto, const Sky& other) {
      return std::ranges::count_if(sky.stars,
                                   [&](const Star& star) { return other.shows(onto(star.place)); });
    };
    return std::min(shown(moving_, pose, fixed_), shown(fixed_, pose.inverse(), moving_));
  }

  // By least squares. None for stars in one row, along which chance meets far more of them.
  [[nodiscard]] std::optional<Link> fitted(const std::vector<Couple>& couples) const {
    const auto mean = [&](const auto& term) {
      Spot sum;
      double total = 0;
      for (const Couple& couple : couples) {
        sum += couple.weight * std::invoke(term, couple);
        total += couple.weight;
      }
      return sum / total;
    };
    const Spot fixed = mean(&Couple::fixed), moving = mean(&Couple::moving);
    const Spot spread = mean([&](const Couple& one) { return std::norm(one.moving - moving); });
    if (std::abs(mean([&](const Couple& one) { return std::pow(one.moving - moving, 2); })) >
        0.999 * spread.real())
      return std::nullopt;
    const Spot turn =
        mean([&](const Couple& one) { return (one.fixed - fixed) * std::conj(one.moving - moving); }) /
        spread;
    const Freedom freedom = pair_.freedom();
    const Pose pose = Pose::taking(moving, fixed,
                                   freedom.scale   ? turn
                                   : freedom.angle ? turn / std::abs(turn)
                                                   : 1);
    const Spot scatter = mean([&](const Couple& one) { return std::norm(pose(one.moving) - one.fixed); });
    return Link{pose, std::sqrt(scatter.real() / static_cast<double>(couples.size() - anchors_))};
  }

  // Its evidence is minus the logarithm of how often chance would give as much in so many guesses.
  [[nodiscard]] std::optional<Link> tried(const Pose& guess, std::size_t guess_count) const {
    pair_.control.check();
    Link link{guess};
    std::size_t count = 0;
    for (const double tolerance : {guess_tolerance, guess_tolerance, fit_tolerance, fit_tolerance}) {
      const std::vector<Couple> couples = couples_under(link.pose, tolerance);
      count = couples.size();
      const std::optional<Link> better = count < anchors_ + 2 ? std::nullopt : fitted(couples);
      if (!better) return std::nullopt;
      link = *better;
    }
    double by_chance = 0;
    for (const Star& star : moving_.stars)
      if (const Spot place = link.pose(star.place); fixed_.shows(place))
        by_chance += std::numbers::pi * fit_tolerance * fit_tolerance * fixed_.density_at(place);
    link.evidence = -std::log(static_cast<double>(guess_count));
    for (std::size_t i = 1; i <= count - anchors_; ++i)
      link.evidence += std::log(static_cast<double>(i) / by_chance);
    const bool most_meet = 2 * count >= could_meet(link.pose);
    return most_meet && link.evidence >= least_surprise ? std::optional(link) : std::nullopt;
  }

  const Pair& pair_;
  int level_;
  Sky fixed_, moving_;
  std::size_t anchors_;  // the couples that any pose can make
};

}  // namespace

bool stars_refute(const Pair& pair, const Pose& pose) {
  return !pair.fixed.stars(0).empty() && Constellation(pair, 0).refutes(pose);
}

Verdict match_stars(const Pair& pair) {
  // Stars that are out of focus are small only in a reduced frame.
  for (int level = 0; level <= 2; ++level) {
    pair.control.check();
    if (pair.fixed.stars(level).empty()) continue;
    const Verdict verdict = Constellation(pair, level).match();
    if (!is_no_match(verdict)) return verdict;
  }
  return Failure::no_match;
}

}  // namespace correlate::align
