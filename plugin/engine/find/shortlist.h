#pragma once

#include "find/peak_sink.h"
#include "find/suppression.h"

namespace correlate::find {

// Turns the peaks of a map into matches. A peak's score is recomputed only if it may make the list, and
// the peaks held at any time are bounded, however many the map has.
class Shortlist final : public PeakCollector {
 public:
  Shortlist(const Comparison& comparison, const Options& options, const Control& control);

  [[nodiscard]] double least(double error) const override;
  void add(std::span<Peak> peaks) override;
  Findings finish();

 private:
  struct Entry {
    Point at;
    double score;  // from the map, or recomputed if `error` is 0
    float error;

    [[nodiscard]] Transform pose() const { return Transform::translation(spot_of(at)); }
  };

  // An upper bound on the exact score of a peak.
  [[nodiscard]] double ceiling(double score, double error) const;
  void add(Entry entry);
  void thin(std::size_t wanted);
  bool recompute(Entry& entry);
  void select(std::size_t wanted);
  bool select_exactly(std::size_t wanted);
  void select_by_levels(std::size_t wanted);

  const Comparison& comparison_;
  const Options& options_;
  const Control& control_;
  Footprint footprint_;
  std::vector<Entry> entries_;
  DistinctMatches chosen_;
  std::optional<double> weakest_;  // of a full list
  std::optional<double> best_;
  double hopeless_ = -HUGE_VAL;  // the level of a plateau that misses the threshold
  int misses_ = 0;
  std::int64_t spare_recomputations_;
};

}  // namespace correlate::find
