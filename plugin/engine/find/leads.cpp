#include "find/leads.h"

#include <unordered_map>

namespace correlate::find {
namespace {

constexpr double score_step = 1.0 / 256;

}  // namespace

void Leads::add(std::span<Peak> peaks) {
  const Spot turn = poses_.back().found.pose.turn();
  for (const Peak& peak : peaks)
    for (int x = peak.x; x < peak.x + peak.count && peak.score >= floor_; ++x)
      sightings_.push_back({1024 - static_cast<int>(peak.score / score_step + 1024.5),
                            static_cast<float>(std::norm(turn - 1.0)), static_cast<float>(turn.imag()),
                            peak.y, x, static_cast<int>(poses_.size()) - 1, peak.score});
  if (sightings_.size() > 2 * most_unthinned()) thin();
}

std::vector<Lead> Leads::finish() {
  thin();
  std::vector<Lead> leads;
  std::ranges::transform(sightings_, std::back_inserter(leads), std::bind_front(&Leads::lead_of, this));
  return leads;
}

Lead Leads::lead_of(const Sighting& sighting) const {
  const auto& [found, level] = poses_[sighting.pose];
  const Spot move = static_cast<double>(1 << level) * spot_of({sighting.x, sighting.y});
  return {{Transform::translation(move).after(found.pose), sighting.score}, level};
}

// Neighbouring steps find the same copy, and only the best of them is kept. A place keeps a few quite
// different poses, since a nearly symmetrical pattern fits in several.
void Leads::thin() {
  constexpr int most_per_place = 4;
  if (sightings_.size() > most_unthinned()) {
    const auto last = sightings_.begin() + static_cast<std::ptrdiff_t>(most_unthinned());
    std::ranges::nth_element(sightings_, last);
    // Where there are so many, as on a plateau, only a clearly better one is still of interest.
    floor_ = (0.5 - last->grade) * score_step;
    sightings_.erase(last, sightings_.end());
  }
  std::vector<Sighting> kept;
  std::unordered_multimap<std::int64_t, Spot> places(2 * most_);  // with the turn of each lead
  const double side = std::ldexp(3.0, model_.search_level(1)), near = 2.5 * pose_step / model_.spread();
  for (auto next = sightings_.begin(), sorted = next; next != sightings_.end() && kept.size() < most_;
       ++next) {
    // Most are never reached.
    if (next == sorted) {
      sorted += std::min(static_cast<std::ptrdiff_t>(most_), sightings_.end() - sorted);
      std::ranges::nth_element(next, sorted, sightings_.end());
      std::ranges::sort(next, sorted);
    }
    const auto [found, level] = lead_of(*next);
    const auto key = [cell = found.pose(centre_of(model_.rect())) / side](Spot offset) {
      return key_of(pixel_at(cell + offset));
    };
    const double alike = std::pow(near * (1 << level), 2);
    int neighbours = 0;
    for (const Spot offset : {Spot(-0.5, -0.5), Spot(0.5, -0.5), Spot(-0.5, 0.5), Spot(0.5, 0.5)}) {
      for (auto [other, end] = places.equal_range(key(offset)); other != end; ++other)
        neighbours += std::norm(other->second - found.pose.turn()) < alike ? most_per_place : 1;
      if (neighbours >= most_per_place) break;
    }
    if (neighbours >= most_per_place) continue;
    places.emplace(key(0), found.pose.turn());
    kept.push_back(*next);
  }
  sightings_ = std::move(kept);
}

}  // namespace correlate::find
