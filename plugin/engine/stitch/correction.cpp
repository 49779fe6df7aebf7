// Jacobi's iteration: each frame is fitted to meet its neighbours halfway. So no frame is bent more than its
// share, and the work grows only with the number of frames.
#include "stitch/correction.h"

#include "core/parallel.h"
#include "core/quantile.h"
#include "register/spline_fit.h"
#include "stitch/overlaps.h"

namespace correlate::stitch {
namespace {

// Stiffer than a stack's, since a seam can go around what is left, whereas a bent line shows anywhere. Beyond
// the overlaps it fades within a few cells.
constexpr registration::Stiffness panorama_stiffness{0.3, 1.5, 5};
constexpr int sweeps = 3;

// A frame's points, each from where it is to go to the pixel that shows it.
std::vector<Correspondence> halfway_points(const Rig& rig, int index, std::span<const Overlap> overlaps) {
  const Warp own = rig.corrected(index);
  std::vector<Correspondence> all;
  for (const auto& [fixed, moving, points] : overlaps) {
    if (fixed != index && moving != index) continue;
    const Transfer from_other(rig, fixed + moving - index, index);
    for (Correspondence one : points) {
      if (index == fixed) std::swap(one.fixed, one.moving);
      const Spot theirs = from_other.point_of(one.fixed);
      if (index == moving)
        one.axis = std::polar(1.0, std::arg(from_other.point_of(one.fixed + one.axis) - theirs));
      one.fixed = (own.forward(one.moving) + theirs) / 2.0;
      all.push_back(one);
    }
  }
  return all;
}

}  // namespace

void fit_corrections(Rig& rig, std::span<const Overlap> overlaps, double pixel) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const Rig before = rig;
    parallel_for(rig.count(), [&](int index) {
      Rig::Frame& frame = rig.frames[index];
      const std::vector<Correspondence> points = halfway_points(before, index, overlaps);
      if (points.empty()) return;
      DisplacementField field =
          frame.correction ? *frame.correction : DisplacementField(frame.bounds, cell_of(frame.bounds));
      fit_spline(field, points, pixel, panorama_stiffness);
      frame.correction = std::make_shared<DisplacementField>(std::move(field));
    });
  }
}

std::vector<double> misfits_of(const Rig& rig, std::span<const Overlap> overlaps, double pixel) {
  std::vector<std::vector<double>> distances(rig.count());
  for (const auto& [fixed, moving, points] : overlaps) {
    const Transfer transfer(rig, moving, fixed);
    for (const Correspondence& one : points)
      distances[fixed].push_back(
          distances[moving].emplace_back(one.sure_length(transfer(one.moving) - one.fixed, pixel)));
  }
  std::vector<double> misfits(distances.size());
  std::ranges::transform(distances, misfits.begin(), [](const std::vector<double>& own) {
    return own.empty() ? 0 : quantile(own, 9, 10);
  });
  return misfits;
}

}  // namespace correlate::stitch
