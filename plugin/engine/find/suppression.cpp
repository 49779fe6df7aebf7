#include "find/suppression.h"

namespace correlate::find {

Footprint::Footprint(const PreparedLayer& pattern) : rect_(pattern.layer().rect()) {
  const Statistics& whole = pattern.survey().whole();
  // A prime keeps the samples from lining up in columns.
  constexpr std::int64_t most_samples = 4093;
  std::int64_t seen = 0;
  PixelRun run;
  for (int y = 0; y < rect_.height; ++y) {
    run.read(pattern.layer(), pattern.background(), 0, y, rect_.width);
    for (int x = 0; x < rect_.width; ++x) {
      if (whole.count < static_cast<std::int64_t>(rect_.area())) present_.push_back(run.weights[x] > 0);
      if (run.weights[x] > 0 && ++seen * most_samples / whole.count > std::ssize(samples_))
        samples_.emplace_back(x + 0.5, y + 0.5);
    }
  }
}

bool Footprint::mostly_lands(const Transform& relative) const {
  return 4 * std::ranges::count_if(samples_,
                                   [&](Spot sample) {
                                     const Point pixel = pixel_at(relative(sample));
                                     return rect_.contains({pixel.x, pixel.y, 1, 1}) &&
                                            (present_.empty() || present_[rect_.index_of(pixel.x, pixel.y)]);
                                   }) >
         std::ssize(samples_);
}

bool Footprint::overlap_much(const Transform& a, const Transform& b) const {
  if (a.is_shift() && b.is_shift()) {
    const Point apart = pixel_at(a.shift() - b.shift() + Spot(0.5, 0.5));
    const std::size_t shared = intersection(rect_, rect_.moved(apart.x, apart.y)).area();
    if (shared == 0 || present_.empty()) return 4 * shared > rect_.area();
    const auto [entry, fresh] = by_shift_.try_emplace(key_of(apart));
    if (fresh) entry->second = mostly_lands(Transform::translation(spot_of(apart)));
    return entry->second;
  }
  const Transform relative = a.scale() < b.scale() ? b.inverse().after(a) : a.inverse().after(b);
  return !intersection(relative.bounds_of(rect_), rect_).empty() && mostly_lands(relative);
}

DistinctMatches::DistinctMatches(const Footprint& footprint, double max_scale)
    : footprint_(&footprint), side_(2 * radius_of(footprint.rect()) * max_scale) {}

bool DistinctMatches::excludes(const Transform& pose, double least) const {
  const auto in_the_way = [&](std::size_t index) {
    last_in_the_way_ = index;
    return members_[index].score >= least && footprint_->overlap_much(pose, members_[index].pose);
  };
  if (!members_.empty() && in_the_way(last_in_the_way_)) return true;
  const auto near = squares_.find(key_of(square_of(pose(centre_of(footprint_->rect())))));
  return near != squares_.end() && std::any_of(near->second.rbegin(), near->second.rend(), in_the_way);
}

void DistinctMatches::add(const Found& found) {
  const Point own = square_of(found.pose(centre_of(footprint_->rect())));
  for (int i = 0; i < 9; ++i)
    squares_[key_of({own.x + i % 3 - 1, own.y + i / 3 - 1})].push_back(static_cast<int>(members_.size()));
  members_.push_back(found);
}

}  // namespace correlate::find
