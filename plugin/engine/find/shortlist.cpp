#include "find/shortlist.h"

#include "correlate/exact_score.h"

namespace correlate::find {
namespace {

constexpr std::size_t most_entries = 100'000;
// After so many peaks in a row have scored below their plateau when recomputed, the rest are assumed to as
// well.
constexpr int patience = 64;
// The pixels that may be spent on recomputing peaks that turn out not to be matches; about a second's work.
constexpr std::int64_t spare_pixels = 60'000'000;

}  // namespace

Shortlist::Shortlist(const Comparison& comparison, const Options& options, const Control& control)
    : comparison_(comparison),
      options_(options),
      control_(control),
      footprint_(*comparison.pattern),
      chosen_(footprint_, 1),
      spare_recomputations_(256 + spare_pixels / static_cast<std::int64_t>(footprint_.rect().area() + 256)) {}

double Shortlist::ceiling(double score, double error) const {
  const double promised = comparison_.measure == Measure::difference ? 2e-3 : 1e-3;
  return error == 0 ? score : std::min(score + std::max(error, promised), 1.0);
}

double Shortlist::least(double error) const {
  // The list is full of perfect matches, and a later peak would lose the tie.
  if (weakest_ == 1) return HUGE_VAL;
  const double margin = ceiling(0, error);
  if (spare_recomputations_ > 0) return std::max(options_.threshold, weakest_.value_or(-HUGE_VAL)) - margin;
  return std::max(options_.threshold - margin, std::max(hopeless_, weakest_.value_or(-HUGE_VAL)) + error);
}

void Shortlist::add(std::span<Peak> peaks) {
  std::ranges::sort(peaks, {}, [](const Peak& peak) { return std::tie(peak.y, peak.x); });
  // A later and better match can displace several, so some are kept in reserve.
  const std::size_t wanted = options_.max_matches + options_.max_matches / 4 + 16;
  for (const Peak& peak : peaks) {
    for (int x = peak.x; x < peak.x + peak.count && peak.score >= least(peak.error); ++x)
      add({{x, peak.y}, peak.score, peak.error});
    if (entries_.size() > most_entries + chosen_.members().size() ||
        chosen_.members().size() > (weakest_ ? 2 : 1) * wanted)
      thin(wanted);
  }
}

void Shortlist::add(Entry entry) {
  const bool exactly = spare_recomputations_ > 0;
  if (chosen_.excludes(entry.pose(), exactly ? ceiling(entry.score, entry.error) : entry.score - entry.error))
    return;
  // On a plateau, the first peak that fits is a match, and it keeps its neighbours off the list.
  const double plateau = exactly || chosen_.members().empty() ? 1 : chosen_.members().back().score;
  if (std::abs(entry.score - plateau) <= entry.error && (exactly || misses_ < patience)) {
    if (recompute(entry) && entry.score >= plateau) {
      chosen_.add({entry.pose(), entry.score});
      spare_recomputations_ += exactly ? 1 : 0;
    }
    misses_ = entry.score >= plateau ? 0 : misses_ + 1;
  }
  entries_.push_back(entry);
}

void Shortlist::thin(std::size_t wanted) {
  select(wanted);
  misses_ = 0;
  entries_.clear();
  for (const Found& found : chosen_.members())
    entries_.push_back({pixel_at(found.pose.shift()), found.score, 0});
  if (entries_.size() == wanted) weakest_ = std::ranges::min(entries_, {}, &Entry::score).score;
}

Findings Shortlist::finish() {
  select(options_.max_matches);
  Findings findings{chosen_.members(), best_};
  std::ranges::sort(findings.matches, comes_first);
  return findings;
}

// Returns whether the entry reaches the threshold.
bool Shortlist::recompute(Entry& entry) {
  if (entry.error > 0) {
    control_.check();
    entry = {entry.at, exact_score(comparison_, entry.at).score, 0};
    best_ = std::max(best_.value_or(entry.score), entry.score);
    --spare_recomputations_;
  }
  return entry.score >= options_.threshold;
}

void Shortlist::select(std::size_t wanted) {
  if (spare_recomputations_ > 0 && select_exactly(wanted)) return;
  select_by_levels(wanted);
  spare_recomputations_ = 0;
}

// Takes the entry that may score highest: it is a match if that is its recomputed score. Gives up where
// too many are too close to tell apart in the map.
bool Shortlist::select_exactly(std::size_t wanted) {
  chosen_ = DistinctMatches(footprint_, 1);
  const auto rank = [this](const Entry& entry) {
    return std::tuple(ceiling(entry.score, entry.error), -entry.at.y, -entry.at.x);
  };
  std::vector<Entry> heap = entries_;
  std::ranges::make_heap(heap, {}, rank);
  const auto credit = static_cast<std::int64_t>(wanted);
  while (!heap.empty() && chosen_.members().size() < wanted) {
    if (spare_recomputations_ + credit <= 0) return false;
    std::ranges::pop_heap(heap, {}, rank);
    Entry& top = heap.back();
    const bool known = top.error == 0;
    if (chosen_.excludes(top.pose()) || !recompute(top)) {
      heap.pop_back();
    } else if (known) {
      chosen_.add({top.pose(), top.score});
      heap.pop_back();
    } else {
      std::ranges::push_heap(heap, {}, rank);
    }
  }
  spare_recomputations_ = std::max<std::int64_t>(spare_recomputations_ + std::ssize(chosen_.members()), 1);
  return true;
}

// Takes entries that the map cannot tell apart as equal, and so in the order of reading.
void Shortlist::select_by_levels(std::size_t wanted) {
  chosen_ = DistinctMatches(footprint_, 1);
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::tuple(-entry.score, entry.at.y, entry.at.x); });
  if (entries_.empty()) return;
  const float error = std::ranges::max(entries_, {}, &Entry::error).error;
  for (auto first = entries_.begin(); first != entries_.end() && chosen_.members().size() < wanted;) {
    const double level = first->score;
    const auto end =
        std::find_if(first, entries_.end(), [&](const Entry& entry) { return entry.score < level - error; });
    std::ranges::sort(first, end, {}, [](const Entry& entry) { return std::tie(entry.at.y, entry.at.x); });
    for (int failures = 0; first != end && chosen_.members().size() < wanted; ++first) {
      if ((failures >= patience && first->error > 0) || chosen_.excludes(first->pose())) continue;
      failures = recompute(*first) ? 0 : failures + 1;
      if (failures == 0) chosen_.add({first->pose(), first->score});
      if (failures == patience) hopeless_ = std::max(hopeless_, level);
    }
  }
}

}  // namespace correlate::find
