#include "register/cell.h"

#include "image/filters.h"
#include "image/lanes.h"
#include "resample/resample.h"

namespace correlate {
namespace {

// The radii of blurs add up.
constexpr std::array refocus_steps{1, 1, 1, 2, 2, 3, 4, 6};
constexpr int refocus_reach = 9;  // three standard deviations of them all

// From each channel. Returns the energy that this takes out.
double remove_along(std::span<const float> direction, std::vector<float>& array) {
  const double length = dot(direction, direction) + 1e-9;
  double energy = 0;
  for (std::size_t first = 0; first < array.size(); first += direction.size()) {
    const std::span<float> channel(&array[first], direction.size());
    const auto share = static_cast<float>(dot(channel, direction) / length);
    for (std::size_t i = 0; i < channel.size(); ++i) channel[i] -= share * direction[i];
    energy += length * share * share;
  }
  return energy;
}

}  // namespace

Cell::Cell(const Raster& fixed, const Rect& area, const Raster& other, const Pose& pose, bool refocus)
    : area_(intersection(area, fixed.bounds())) {
  if (area_.empty()) return;
  // Takes out the finest detail, which is mostly noise and aliasing.
  constexpr int smoothing = 2;
  Raster mine = fixed.cropped(area_.grown(smoothing + 1 + (refocus ? refocus_reach : 0)));
  Raster theirs = resampled(other, pose, mine.bounds());
  roots_.assign(area_.area(), 1);
  if (mine.weighted() || theirs.weighted()) {
    // With the same holes in both, smoothing keeps a copy a copy.
    theirs = theirs.weighted_by(std::exchange(mine, mine.weighted_by(theirs)));
    for (int y = area_.y; y < area_.bottom(); ++y)
      std::copy_n(mine.at(mine.channels(), area_.x, y), area_.width, &roots_[area_.index_of(area_.x, y)]);
    for (float& root : roots_) root = std::sqrt(root);
  }
  weight = dot(roots_, roots_);
  if (weight < 1e-6) return;
  own = side_of(mine = blurred(mine, smoothing));
  others = side_of(theirs = blurred(theirs, smoothing));
  if (refocus && varies() && !blur_towards(own, mine, others)) blur_towards(others, theirs, own);
}

bool Cell::blur_towards(Side& side, Raster smooth, const Side& target) const {
  const auto likeness = [&](const Side& one) {
    return dot(one.values, target.values) / std::sqrt(one.energy + 1e-30);
  };
  bool helped = false;
  for (const int radius : refocus_steps) {
    Side softer = side_of(smooth = blurred(smooth, radius));
    if (softer.energy == 0 || likeness(softer) <= likeness(side)) break;
    side = std::move(softer);
    helped = true;
  }
  return helped;
}

Cell::Side Cell::side_of(const Raster& smooth) const {
  const Rect& all = smooth.bounds();
  const std::size_t size = area_.area() * smooth.channels();
  Side side{std::vector<float>(size), std::vector<float>(size), std::vector<float>(size)};
  const int last = area_.width - 1;
  for (int c = 0; c < smooth.channels(); ++c) {
    for (int y = area_.y; y < area_.bottom(); ++y) {
      const std::size_t index = area_.index_of(area_.x, y), first = c * area_.area() + index;
      const float *row = smooth.at(c, area_.x, y), *roots = &roots_[index];
      const float* above = smooth.at(c, area_.x, std::max(y - 1, all.y));
      const float* below = smooth.at(c, area_.x, std::min(y + 1, all.bottom() - 1));
      float* __restrict values = &side.values[first];
      float* __restrict across = &side.across[first];
      float* __restrict down = &side.down[first];
      for (int x = 0; x <= last; ++x) {
        values[x] = row[x] * roots[x];
        down[x] = (below[x] - above[x]) * 0.5F * roots[x];
      }
      for (int x = 1; x < last; ++x) across[x] = (row[x + 1] - row[x - 1]) * 0.5F * roots[x];
      for (const int x : {0, last})
        across[x] =
            (row[std::min(x + 1, all.right() - 1 - area_.x)] - row[std::max(x - 1, all.x - area_.x)]) * 0.5F *
            roots[x];
    }
  }
  const double level = remove_means(side.values);
  remove_means(side.values);
  remove_means(side.across);
  remove_means(side.down);
  side.energy = dot(side.values, side.values);
  if (side.energy < 1e-12 * level + 1e-18) side.energy = 0;
  return side;
}

double Cell::remove_means(std::vector<float>& array) const {
  return remove_along(roots_, array);
}

void Cell::remove_ramps(std::vector<float>& array) const {
  if (ramps_[0].empty()) {
    ramps_.fill(roots_);
    for (std::size_t i = 0, y = 0; i < roots_.size(); ++y) {
      for (int x = 0; x < area_.width; ++x, ++i) {
        ramps_[0][i] *= static_cast<float>(x);
        ramps_[1][i] *= static_cast<float>(y);
      }
    }
    for (std::vector<float>& ramp : ramps_) remove_means(ramp);
    remove_along(ramps_[0], ramps_[1]);
  }
  for (const std::vector<float>& ramp : ramps_) remove_along(ramp, array);
}

void Cell::keep_slopes_along(const Pose& motion, Spot centre, double radius) {
  for (Side* side : {&own, &others}) {
    if (side->values.empty()) continue;
    const std::vector<float> turned = change(*side, true, centre, radius),
                             grown = change(*side, false, centre, radius);
    for (std::size_t i = 0; i < turned.size(); ++i)
      side->across[i] = static_cast<float>(motion.shift.real() * side->across[i] +
                                           motion.shift.imag() * std::exchange(side->down[i], 0) +
                                           motion.turn.imag() * turned[i] + motion.turn.real() * grown[i]);
  }
}

std::vector<float> Cell::change(const Side& side, bool turned, Spot centre, double radius) const {
  std::vector<float> changes(side.values.size());
  const Spot corner = (Spot(area_.x + 0.5, area_.y + 0.5) - centre) / radius;
  const auto left = static_cast<float>(corner.real()), step = static_cast<float>(1 / radius);
  const float *along_x = (turned ? side.down : side.across).data(),
              *along_y = (turned ? side.across : side.down).data();
  for (std::size_t first = 0, row = 0; first < changes.size(); first += area_.width, ++row) {
    const auto y = static_cast<float>((turned ? -1 : 1) *
                                      (corner.imag() + static_cast<double>(row % area_.height) / radius));
    for (int x = 0; x < area_.width; ++x)
      changes[first + x] =
          (left + step * static_cast<float>(x)) * along_x[first + x] + y * along_y[first + x];
  }
  remove_means(changes);
  return changes;
}

}  // namespace correlate
