#pragma once

#include <unordered_map>

#include "find/model.h"
#include "find/peak_sink.h"

namespace correlate::find {

// Angles and scales are so spaced that a step moves the pattern's pixels by about this many pixels of the
// reduced scene.
constexpr double pose_step = 1;
// Poses that are fewer steps apart lead to the same copy.
constexpr double distinct_steps = 2.5;

// A pose that is good to about a pixel of `level`, with its score there.
struct Lead {
  Found found;
  int level;
  int drawing = 0;  // which of those that were searched for
};

// Keeps the best distinct peaks of many poses.
class Leads final : public PeakCollector {
 public:
  Leads(const Model& model, std::size_t most) : model_(model), most_(most) {}

  [[nodiscard]] double least(double /*error*/) const override { return std::max(needed, floor_); }

  // The peaks that follow are of this pose, which is that of placement (0, 0).
  void begin(const Transform& pose, int level, int drawing = 0) {
    poses_.push_back({{pose}, level, drawing});
  }

  void add(std::span<Peak> peaks) override;
  // Once all peaks have been added: the next best `count` leads, or fewer if they run out. They are sorted
  // only as far as they are taken.
  [[nodiscard]] std::vector<Lead> take(std::size_t count);
  // The share of all leads that has been taken, for the progress bar.
  [[nodiscard]] double share_taken() const;

  [[nodiscard]] bool saturated() const { return floor_ > 1; }

  double needed = 0;  // the least score that a match may have in the present pose

 private:
  // A lead in compact form, since tens of thousands are kept. They sort by rounded score, and then by how
  // little they are turned.
  struct Sighting {
    int grade;  // the score in steps, negated
    float turned, sine;
    int y, x, pose;
    float score;

    auto operator<=>(const Sighting&) const = default;
  };

  // A copy shows in several neighbouring poses.
  [[nodiscard]] std::size_t most_unthinned() const { return 6 * most_; }
  [[nodiscard]] Lead lead_of(const Sighting& sighting) const;
  void drop_weakest();
  std::optional<Sighting> next_distinct();

  const Model& model_;
  std::size_t most_;
  std::vector<Lead> poses_;
  std::vector<Sighting> sightings_;
  double floor_ = -HUGE_VAL;
  std::size_t next_ = 0, sorted_ = 0;                   // of the sightings
  std::unordered_multimap<std::int64_t, Spot> places_;  // of those that were distinct, with their turns
};

}  // namespace correlate::find
