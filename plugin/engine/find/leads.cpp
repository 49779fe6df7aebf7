#include "find/leads.h"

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
  if (sightings_.size() <= 2 * most_unthinned()) return;
  std::vector<Sighting> kept;
  while (const std::optional<Sighting> next = next_distinct()) kept.push_back(*next);
  sightings_ = std::move(kept);
  next_ = sorted_ = 0;
  places_.clear();
}

std::vector<Lead> Leads::take(std::size_t count) {
  std::vector<Lead> leads;
  for (std::optional<Sighting> next; leads.size() < count && (next = next_distinct());)
    leads.push_back(lead_of(*next));
  return leads;
}

double Leads::share_taken() const {
  return std::max(static_cast<double>(places_.size()) / static_cast<double>(most_),
                  static_cast<double>(next_ + 1) / static_cast<double>(sightings_.size() + 1));
}

Lead Leads::lead_of(const Sighting& sighting) const {
  const auto& [found, level, drawing] = poses_[sighting.pose];
  const Spot move = static_cast<double>(1 << level) * spot_of({sighting.x, sighting.y});
  return {{Transform::translation(move).after(found.pose), sighting.score}, level, drawing};
}

void Leads::drop_weakest() {
  if (sightings_.size() <= most_unthinned()) return;
  const auto last = sightings_.begin() + static_cast<std::ptrdiff_t>(most_unthinned());
  std::ranges::nth_element(sightings_, last);
  // The list is full, as on a plateau, so from now on only a clearly better peak is kept.
  floor_ = (0.5 - last->grade) * score_step;
  sightings_.erase(last, sightings_.end());
}

// Neighbouring steps find the same copy, and only the best of them is kept. A place keeps a few quite
// different poses, since a nearly symmetrical pattern fits in several.
std::optional<Leads::Sighting> Leads::next_distinct() {
  constexpr int most_per_place = 4;
  constexpr std::size_t sorted_at_once = 4096;
  if (next_ == 0) drop_weakest();
  const double side = std::ldexp(3.0, model_.search_level(1));
  while (next_ < sightings_.size() && places_.size() < most_) {
    if (next_ == sorted_) {
      const std::span<Sighting> rest = std::span(sightings_).subspan(next_),
                                run = rest.first(std::min(std::max(next_, sorted_at_once), rest.size()));
      std::ranges::nth_element(rest, run.end());
      std::ranges::sort(run);
      sorted_ += run.size();
    }
    const Sighting& sighting = sightings_[next_++];
    const Transform pose = lead_of(sighting).found.pose;
    const auto key = [cell = pose(centre_of(model_.rect())) / side](Spot offset) {
      return key_of(pixel_at(cell + offset));
    };
    const double alike =
        std::pow(distinct_steps * pose_step * (1 << poses_[sighting.pose].level) / model_.spread(), 2);
    int neighbours = 0;
    for (const Spot offset : {Spot(-0.5, -0.5), Spot(0.5, -0.5), Spot(-0.5, 0.5), Spot(0.5, 0.5)}) {
      for (auto [other, end] = places_.equal_range(key(offset)); other != end; ++other)
        neighbours += std::norm(other->second - pose.turn()) < alike ? most_per_place : 1;
      if (neighbours >= most_per_place) break;
    }
    if (neighbours >= most_per_place) continue;
    places_.emplace(key(0), pose.turn());
    return sighting;
  }
  return std::nullopt;
}

}  // namespace correlate::find
