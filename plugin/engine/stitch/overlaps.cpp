#include "stitch/overlaps.h"

#include "geometry/coverage.h"
#include "register/overlap_score.h"
#include "register/tracking.h"

namespace correlate::stitch {
namespace {

// Along half a frame's diagonal.
constexpr double cells_per_radius = 9;
constexpr double patches_per_cell = 1.5;
// An overlap is confirmed by so many matching patches, if they are at least this share of all.
constexpr std::size_t least_points = 5;
constexpr double least_matching_share = 0.1;

std::optional<Overlap> measure(align::Alignment& alignment, int fixed, int moving, const Mapping& onto_moving,
                               int level) {
  const align::FramePair pair = alignment.pair(alignment.frames[fixed], alignment.frames[moving], {});
  const double pixel = std::ldexp(1.0, level);
  const auto mapping = [&](Spot point) { return onto_moving(point * pixel) / pixel; };
  registration::Patches patches{pair.fixed.level(level), pair.moving.level(level), {}, {false, true}};
  lay_patches(
      patches, patches.fixed.bounds(),
      std::max(cell_of(pair.fixed.bounds()) / patches_per_cell / pixel, registration::least_patch_stride),
      mapping);
  if (patches.areas.size() < least_points) return std::nullopt;
  Overlap overlap{fixed, moving, track_patches(pair, patches, mapping)};
  if (overlap.points.size() < least_points ||
      static_cast<double>(overlap.points.size()) <
          least_matching_share * static_cast<double>(patches.areas.size()))
    return std::nullopt;
  for (Correspondence& one : overlap.points)
    one = {one.moving * pixel,
           one.fixed * pixel,
           one.axis,
           {one.variance[0] * pixel * pixel, one.variance[1] * pixel * pixel}};
  return overlap;
}

// Whether they share enough to hold a few patches; without touching their pixels, which may have to be read.
bool meet(const Rig& rig, int a, int b) {
  const Camera one = rig.camera(a), other = rig.camera(b);
  if (angle_between(one.rotation.ahead(), other.rotation.ahead()) > one.lens.reach() + other.lens.reach())
    return false;
  const Rect& own = rig.frames[a].bounds;
  return std::ranges::count_if(cut_evenly(own, static_cast<int>(cell_of(own))), [&](const Rect& cell) {
           const Point there = pixel_at(other.point_of(one.ray_of(centre_of(cell))));
           return rig.frames[b].bounds.contains({there.x, there.y, 1, 1});
         }) >= 3;
}

// The placed frames, each followed by the nearest of the rest, so that few need be in memory at a time.
std::vector<int> tour_of(const Rig& rig) {
  std::vector<int> tour;
  for (int index = 0; index < rig.count(); ++index)
    if (rig.frames[index].placed) tour.push_back(index);
  for (auto last = tour.begin(); last + 1 < tour.end(); ++last)
    std::iter_swap(last + 1, std::ranges::max_element(last + 1, tour.end(), {}, [&](int next) {
                     return inner(rig.frames[*last].rotation.ahead(), rig.frames[next].rotation.ahead());
                   }));
  return tour;
}

}  // namespace

double cell_of(const Rect& frame) {
  return std::max(radius_of(frame) / cells_per_radius, patches_per_cell * registration::least_patch_stride);
}

Overlap measure_edge(align::Alignment& alignment, const align::Edge& edge) {
  const Transform& transform = edge.measured.transform;
  const Rect &fixed = alignment.frames[edge.fixed].bounds(), &moving = alignment.frames[edge.moving].bounds();
  if (std::optional<Overlap> overlap =
          measure(alignment, edge.fixed, edge.moving, std::bind_front(&Warp::backward, Warp(transform)),
                  level_within(fixed, Pyramid::small_area)))
    return *overlap;
  // It has been verified, on patches of another size or with matched tones.
  Overlap overlap{edge.fixed, edge.moving, {}};
  const Rect shared = shared_part(moving, fixed, transform);
  for (const Spot corner : corners_of(shared)) {
    const Spot point = (corner + centre_of(shared)) / 2.0;
    overlap.points.push_back({point, transform(point)});
  }
  return overlap;
}

std::vector<Overlap> measure_overlaps(align::Alignment& alignment, const Rig& rig, int level, Span span) {
  const std::vector<int> tour = tour_of(rig);
  std::vector<Overlap> overlaps;
  for (std::size_t place = 1; place < tour.size(); ++place) {
    for (const int other : std::span(tour).first(place))
      if (meet(rig, tour[place], other))
        if (auto overlap = measure(alignment, tour[place], other, Transfer(rig, tour[place], other), level))
          overlaps.push_back(std::move(*overlap));
    alignment.tell(span.at(static_cast<double>(place + 1) / static_cast<double>(tour.size())));
  }
  return overlaps;
}

double score_of(align::Alignment& alignment, const Rig& rig, const Overlap& overlap) {
  const int level = level_within(rig.frames[overlap.fixed].bounds, Pyramid::small_area);
  const auto mapping = [transfer = Transfer(rig, overlap.fixed, overlap.moving),
                        pixel = std::ldexp(1.0, level)](Spot point) {
    return transfer(point * pixel) / pixel;
  };
  const Raster fixed = alignment.frames[overlap.fixed].level(level);
  return remapped_score(fixed, alignment.frames[overlap.moving].level(level), mapping, Measure::normalized)
      .score;
}

}  // namespace correlate::stitch
