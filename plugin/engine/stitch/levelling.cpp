// People seldom twist a camera, so its rows are nearly at right angles to the plumb line (Brown and Lowe).
// Upright edges tell more exactly where that line is, if the scene has many.
#include "stitch/levelling.h"

#include <Eigen/Eigenvalues>

#include "image/filters.h"

namespace correlate::stitch {
namespace {

// Standard deviations of a camera's twist, and of the mean of the cameras' pitch. Frames share much of their
// twist, so they count as at most the third number.
constexpr double usual_twist = 1.5 * degree, usual_pitch = 25 * degree, independent_frames = 4;
// Now and then a camera is held quite askew, so the errors have Student's distribution with these degrees of
// freedom.
constexpr double freedom = 4;
// The tangents of the least and the greatest angle around the guess that is searched.
constexpr double least_reach = 0.15, most_reach = 1.5;
// A cell of this side holds a straight edge if less than this share of its gradients' energy is along it.
constexpr int edge_cell = 12;
constexpr double straight_share = 0.03;
// An upright edge is about this far off, and is then this many times likelier than by chance.
constexpr double edge_error = 1.2 * degree, upright_odds = 6;
// Cells along one edge say the same, so each counts by this share, and all together as at most so many.
constexpr double cell_share = 0.15, independent_edges = 300;
// In nats. The edges of trees and rocks come to less by chance.
constexpr double telling_evidence = 5;

Eigen::Vector3d vector_of(const Ray& ray) {
  return {ray.x, ray.y, ray.z};
}

// For each straight edge, the normal of the plane through it and the camera.
void add_edges(const Raster& picture, double pixel, const Camera& camera,
               std::vector<Eigen::Vector3d>& normals) {
  const Raster smooth = blurred(picture, 2);
  const double least_energy = std::pow(range_of(smooth) * edge_cell / 100, 2);
  for (const Rect& cell : cut_evenly(smooth.bounds().grown(-3), edge_cell)) {
    double energy = 0;
    Spot doubled_angle;
    for_each_pixel(cell, [&](Point at) {
      const float* value = smooth.at(0, at.x, at.y);
      const Spot gradient(value[1] - value[-1], value[smooth.pitch()] - value[-smooth.pitch()]);
      energy += std::norm(gradient);
      doubled_angle += gradient * gradient;
    });
    if (energy <= least_energy || std::abs(doubled_angle) < (1 - 2 * straight_share) * energy) continue;
    const Spot middle = pixel * centre_of(cell), along = std::polar(1.0, std::arg(-doubled_angle) / 2);
    normals.push_back(vector_of(cross(camera.ray_of(middle), camera.ray_of(middle + along)).unit()));
  }
}

struct Guess {
  Eigen::Vector3d down;
  Eigen::Matrix3d
      precision;  // dᵀ precision d is the square of how many standard deviations a direction d is off
};

Guess guess_from_cameras(const Rig& rig) {
  std::vector<Rotation> cameras;
  Eigen::Vector3d rights = Eigen::Vector3d::Zero(), downs = rights;
  for (const Rig::Frame& frame : rig.frames) {
    if (!frame.placed) continue;
    cameras.push_back(frame.rotation);
    rights += vector_of(frame.rotation.right());
    downs += vector_of(frame.rotation.down());
  }
  const auto count = static_cast<double>(cameras.size());
  // Frames that go round from head to foot lie on their sides.
  const bool sideways = downs.norm() < 0.5 * count && rights.norm() > 0.9 * count;
  const Eigen::Vector3d mean = (sideways ? rights : downs).normalized();
  Eigen::Matrix3d precision =
      (Eigen::Matrix3d::Identity() - mean * mean.transpose()) / (usual_pitch * usual_pitch);
  for (const Rotation& camera : cameras) {
    const Eigen::Vector3d row = vector_of(sideways ? camera.down() : camera.right());
    // One that looks straight up or down can have any twist.
    const double uprightness = 1 - std::pow(mean.dot(vector_of(camera.ahead())), 2);
    precision += uprightness * std::min(independent_frames / count, 1.0) / (usual_twist * usual_twist) * row *
                 row.transpose();
  }
  // The least twist with the cameras' mean held, or frames that were only rolled would seem to look straight
  // down.
  const Eigen::Matrix3d regular = precision + 1e-6 * Eigen::Matrix3d::Identity();
  return {(regular.inverse() * mean).normalized(), precision};
}

// The likeliest direction near the guess, on finer and finer grids.
Eigen::Vector3d plumb_line(const Guess& guess, const std::vector<Eigen::Vector3d>& normals) {
  const double share = std::min(cell_share, independent_edges / static_cast<double>(normals.size() + 1));
  const auto evidence = [&](const Eigen::Vector3d& down) {
    double sum = 0;
    for (const Eigen::Vector3d& normal : normals)
      if (const double off = normal.dot(down) / edge_error; std::abs(off) < 6)
        sum += std::log1p(upright_odds / ((1 + off * off) * (1 + off * off)));
    return share * sum - freedom / 2 * std::log1p(down.dot(guess.precision * down) / freedom);
  };
  const Eigen::Matrix3d across = Eigen::Matrix3d::Identity() - guess.down * guess.down.transpose();
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes(across * guess.precision * across);
  Eigen::Vector3d best = guess.down;
  const double at_guess = evidence(best);
  double most = at_guess;
  for (const double step : {edge_error / 2, edge_error / 8, edge_error / 32}) {
    const auto steps = [&](int axis) {
      const double reach = std::clamp(3 / std::sqrt(axes.eigenvalues()[axis]), least_reach, most_reach);
      return step == edge_error / 2 ? static_cast<int>(reach / step) + 2 : 3;
    };
    for_each_pixel({-steps(1), -steps(2), 2 * steps(1) + 1, 2 * steps(2) + 1}, [&, centre = best](Point at) {
      const Eigen::Vector3d down =
          (centre + step * (at.x * axes.eigenvectors().col(1) + at.y * axes.eigenvectors().col(2)))
              .normalized();
      if (const double own = evidence(down); own > most) std::tie(most, best) = std::pair(own, down);
    });
  }
  return most > at_guess + telling_evidence ? best : guess.down;
}

}  // namespace

void level_horizon(Rig& rig, align::FrameStore& frames) {
  std::vector<Eigen::Vector3d> normals;
  for (int index = 0; index < rig.count(); ++index) {
    if (!rig.frames[index].placed) continue;
    const int level = level_within(rig.frames[index].bounds, Pyramid::small_area);
    add_edges(frames[index].level(level), std::ldexp(1.0, level), rig.camera(index), normals);
  }
  const Eigen::Vector3d down = plumb_line(guess_from_cameras(rig), normals);
  const Rotation upright = Rotation::taking({down.x(), down.y(), down.z()}, {0, 1, 0});
  for (Rig::Frame& frame : rig.frames) frame.rotation = upright.after(frame.rotation);
}

}  // namespace correlate::stitch
