// A turning camera's frames differ by the homography K R K⁻¹. So each edge tells the focal length and a
// rotation, and the rotations are chained as a mosaic's transforms are.
#include "stitch/first_cameras.h"

#include <Eigen/Geometry>

#include "core/quantile.h"
#include "stitch/bundle.h"

namespace correlate::stitch {
namespace {

// The ratio between the focal lengths that are tried.
constexpr double focal_step = 1.12;
// As logarithms: a smaller zoom may be parallax, and no larger one is believed.
constexpr double least_zoom = 0.05, most_zoom = 2;
// In radians. Parallax can make a lens seem a third too long, and a chain of rotations then misses an edge
// that closes it by this much.
constexpr double largest_gap = 2.5;
// Once it is closed, the edge is right if its residual is at most so many pixels and so many times the usual
// one.
constexpr double closing_pixels = 1, closing_ratio = 4;

// The nearest rotation to a matrix whose determinant is positive or 0.
Rotation rotation_of(const Eigen::Matrix3d& matrix) {
  const Eigen::JacobiSVD<Eigen::Matrix3d> parts(matrix, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Eigen::Matrix3d left = parts.matrixU();
  if ((left * parts.matrixV()).determinant() < 0) left.col(2) *= -1;
  const Eigen::Matrix3d nearest = left * parts.matrixV().transpose();
  const auto axis = [&](int k) { return Ray{nearest(0, k), nearest(1, k), nearest(2, k)}; };
  return {axis(0), axis(1), axis(2)};
}

// The overlap's two frames alone, with the moving one turned onto the fixed one by Kabsch's method.
Rig turned_pair(const Rig& rig, const Overlap& overlap) {
  Rig two{{rig.frames[overlap.fixed], rig.frames[overlap.moving]}, rig.lens};
  two.frames[0].rotation = {};
  const Lens fixed = two.camera(0).lens, moving = two.camera(1).lens;
  Eigen::Matrix3d moment = Eigen::Matrix3d::Zero();
  for (const Correspondence& one : overlap.points) {
    const Ray to = fixed.ray_of(one.fixed).unit(), from = moving.ray_of(one.moving).unit();
    moment += Eigen::Vector3d(to.x, to.y, to.z) * Eigen::RowVector3d(from.x, from.y, from.z);
  }
  two.frames[1].rotation = rotation_of(moment);
  return two;
}

// Fits the lens to the overlaps as if no two shared a frame, so that a wrong one cannot mislead the others.
void fit_lens(Rig& rig, std::span<const Overlap> overlaps) {
  std::vector<Overlap> apart(overlaps.begin(), overlaps.end());
  for (Overlap& overlap : apart) std::tie(overlap.fixed, overlap.moving) = std::pair(0, 1);
  std::fill(rig.lens.begin() + Rig::centre_x, rig.lens.end(), 0);
  Rig trial = rig;
  double least = HUGE_VAL;
  for (int step = 0; !rig.focal_is_known && shortest_focal * std::pow(focal_step, step) < longest_focal;
       ++step) {
    trial.lens[Rig::log_focal] = std::log(shortest_focal * std::pow(focal_step, step));
    double cost = 0;
    for (std::size_t i = 0; i < overlaps.size(); ++i)
      cost += std::log1p(median_residual(turned_pair(trial, overlaps[i]), apart[i]));
    if (cost < least) std::tie(least, rig.lens) = std::pair(cost, trial.lens);
  }
  trial = {{}, rig.lens, rig.focal_is_known};
  for (std::size_t i = 0; i < overlaps.size(); ++i) {
    std::tie(apart[i].fixed, apart[i].moving) = std::pair(trial.count(), trial.count() + 1);
    std::ranges::copy(turned_pair(rig, overlaps[i]).frames, std::back_inserter(trial.frames));
  }
  adjust_bundle(trial, apart, Outliers::among_overlaps);
  rig.lens = trial.lens;
}

// The root mean square of the angles between an overlap's points, as one of its frames has them.
double spread_of(const Lens& lens, const Overlap& overlap, Spot Correspondence::* side) {
  double sum = 0;
  for (std::size_t i = 0, count = overlap.points.size(); i < count; ++i)
    sum += std::pow(angle_between(lens.ray_of(overlap.points[i].*side),
                                  lens.ray_of(overlap.points[(i + count / 2) % count].*side)),
                    2);
  return std::sqrt(sum / static_cast<double>(overlap.points.size()));
}

// Gives each frame the zoom with which its points spread as they do in a neighbour. Returns whether any has
// one.
bool find_zooms(Rig& rig, int root, std::span<const Overlap> overlaps) {
  std::vector<int> known{root};
  for (std::size_t next = 0; next < known.size(); ++next) {
    for (const Overlap& overlap : overlaps) {
      const int from = known[next], to = overlap.fixed + overlap.moving - from;
      if ((overlap.fixed != from && overlap.moving != from) || std::ranges::count(known, to) > 0) continue;
      double& zoom = rig.frames[known.emplace_back(to)].zoom = rig.frames[from].zoom;
      for (int round = 0; round < 4; ++round)
        zoom += (to == overlap.moving ? 1 : -1) *
                std::log(spread_of(rig.camera(overlap.moving).lens, overlap, &Correspondence::moving) /
                         spread_of(rig.camera(overlap.fixed).lens, overlap, &Correspondence::fixed));
      if (!(std::abs(zoom - rig.frames[from].zoom) > least_zoom && std::abs(zoom) > least_zoom &&
            std::abs(zoom) < most_zoom))
        zoom = std::abs(zoom) > least_zoom ? rig.frames[from].zoom : 0;
    }
  }
  return std::ranges::any_of(rig.frames, [](const Rig::Frame& frame) { return frame.zoom != 0; });
}

// From a camera's rays to its pixels, without the distortion.
Transform pinhole_of(const Lens& lens) {
  return Transform::taking(0, lens.centre, lens.focal);
}

Transform homography_of(const Rig& two) {
  const Rotation& turn = two.frames[1].rotation;
  const Ray &x = turn.right(), &y = turn.down(), &z = turn.ahead();
  return pinhole_of(two.camera(0).lens)
      .after(Transform({x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z}))
      .after(pinhole_of(two.camera(1).lens).inverse());
}

// Lets the cameras give way to an overlap that closes a loop, if they then fit it and the others.
void close_loop(Rig& rig, std::vector<Overlap>& agreeing, const Overlap& overlap) {
  const Correspondence& one = overlap.points[overlap.points.size() / 2];
  if (angle_between(rig.camera(overlap.fixed).ray_of(one.fixed),
                    rig.camera(overlap.moving).ray_of(one.moving)) > largest_gap)
    return;
  const auto usual_residual = [&](const Rig& of) {
    std::vector<double> residuals(agreeing.size());
    std::ranges::transform(agreeing, residuals.begin(), std::bind_front(median_residual, std::cref(of)));
    return quantile(residuals, 9, 10);
  };
  const double limit = closing_pixels + closing_ratio * usual_residual(rig);
  agreeing.push_back(overlap);
  if (median_residual(rig, overlap) <= limit) return;
  Rig closed = rig;
  adjust_bundle(closed, agreeing, Outliers::among_points);
  if (std::max(median_residual(closed, overlap), usual_residual(closed)) <= limit) {
    rig = closed;
  } else {
    agreeing.pop_back();
  }
}

}  // namespace

std::vector<Overlap> place_cameras(Rig& rig, int root, std::vector<align::Edge> edges,
                                   std::span<const Overlap> overlaps) {
  for (Rig::Frame& frame : rig.frames) frame.zoom = 0;
  fit_lens(rig, overlaps);
  if (find_zooms(rig, root, overlaps)) fit_lens(rig, overlaps);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    edges[i].measured.transform = homography_of(turned_pair(rig, overlaps[i]));
    edges[i].measured.model = models::perspective;
  }
  std::vector<Rect> pieces(rig.frames.size());
  std::ranges::transform(rig.frames, pieces.begin(), &Rig::Frame::bounds);
  const align::PoseGraph graph = consistent_graph(pieces, root, edges);
  for (int index = 0; index < rig.count(); ++index) {
    const std::optional<Transform>& pose = graph.poses[index];
    rig.frames[index].placed = pose.has_value();
    if (!pose) continue;
    const Transform turn =
        pinhole_of(rig.camera(root).lens).inverse().after(*pose).after(pinhole_of(rig.camera(index).lens));
    rig.frames[index].rotation =
        rotation_of(Eigen::Matrix<double, 3, 3, Eigen::RowMajor>(turn.matrix().data()));
  }
  std::vector<Overlap> agreeing, others;
  for (const Overlap& overlap : overlaps) {
    const auto is_own = [&](const align::Edge& edge) {
      return edge.fixed == overlap.fixed && edge.moving == overlap.moving;
    };
    if (rig.frames[overlap.fixed].placed)
      (std::ranges::any_of(graph.edges, is_own) ? agreeing : others).push_back(overlap);
  }
  if (agreeing.empty()) return {};
  adjust_bundle(rig, agreeing, Outliers::among_points);
  for (const Overlap& overlap : others) close_loop(rig, agreeing, overlap);
  return agreeing;
}

}  // namespace correlate::stitch
