#include "register/spline_fit.h"

#include <Eigen/SparseCholesky>
#include <numeric>

namespace correlate::registration {
namespace {

// The least standard deviation of a correspondence, for detail that is too fine for the spline to follow.
constexpr double least_deviation = 0.15;
// For each round of reweighting, the scale of the robust loss: a residual of this length has a quarter of the
// weight.
constexpr std::array outlier_distances{4.0, 1.5, 1.0};

// Control points that are this far apart along an axis share no term.
constexpr int bandwidth = 3, neighbours = 2 * bandwidth - 1;

// The unknowns are the x and the y of each control point.
class NormalEquations {
 public:
  explicit NormalEquations(Size grid)
      : grid_(grid),
        blocks_(grid.area() * bandwidth * neighbours),
        right_(Eigen::VectorXd::Zero(2 * static_cast<Eigen::Index>(grid.area()))) {}

  // Asks that the sum of `factors` times `points` be `target`, with a weight that has the principal `axis`.
  void add(std::span<const int> points, std::span<const double> factors, Spot target, Spot axis,
           std::array<double, 2> weight) {
    const double c = axis.real(), s = axis.imag();
    const Eigen::Array3d tensor(weight[0] * c * c + weight[1] * s * s, (weight[0] - weight[1]) * c * s,
                                weight[0] * s * s + weight[1] * c * c);
    for (std::size_t i = 0; i < points.size(); ++i) {
      right_[2 * Eigen::Index{points[i]}] += factors[i] * inner({tensor[0], tensor[1]}, target);
      right_[2 * Eigen::Index{points[i]} + 1] += factors[i] * inner({tensor[1], tensor[2]}, target);
      for (std::size_t j = i; j < points.size(); ++j)
        block(points[i], points[j] % grid_.width - points[i] % grid_.width,
              points[j] / grid_.width - points[i] / grid_.width) += factors[i] * factors[j] * tensor;
    }
  }

  void solve(std::vector<Spot>& points) {
    Eigen::SparseMatrix<double> lower(right_.size(), right_.size());
    lower.reserve(right_.size() * 2 * bandwidth * neighbours);
    for (int column = 0; column < right_.size(); ++column) {
      lower.startVec(column);
      const int point = column / 2, k = column % 2, x = point % grid_.width, y = point / grid_.width;
      for (int dy = 0; dy < std::min(bandwidth, grid_.height - y); ++dy)
        for (int dx = std::max(1 - bandwidth, -x); dx < std::min(bandwidth, grid_.width - x); ++dx)
          for (const int l : {0, 1})
            if (const int row = 2 * (point + dy * grid_.width + dx) + l; row >= column)
              lower.insertBack(row, column) = block(point, dx, dy)[k + l];
    }
    lower.finalize();
    const Eigen::VectorXd solution = Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(lower).solve(right_);
    if (!solution.allFinite()) return;
    for (Eigen::Index i = 0; Spot & point : points) point = {solution[2 * i], solution[2 * i + 1]}, ++i;
  }

 private:
  Eigen::Map<Eigen::Array3d> block(int point, int dx, int dy) {
    return Eigen::Map<Eigen::Array3d>(
        blocks_[(static_cast<std::size_t>(point) * bandwidth + dy) * neighbours + dx + bandwidth - 1].data());
  }

  Size grid_;
  std::vector<std::array<double, 3>> blocks_;  // symmetric, for each point and each neighbour after it
  Eigen::VectorXd right_;
};

void add_stiffness(const DisplacementField& field, double pixel, const Stiffness& usual,
                   NormalEquations& equations) {
  const auto [width, height] = field.grid();
  const auto add = [&](std::initializer_list<int> points, std::initializer_list<double> factors,
                       double weight) {
    weight /= pixel * pixel;
    equations.add(points, factors, 0, 1, {weight, weight});
  };
  const auto add_bend = [&](std::initializer_list<int> points, std::initializer_list<double> factors) {
    const Spot bend =
        std::transform_reduce(points.begin(), points.end(), factors.begin(), Spot(), std::plus(),
                              [&](int point, double factor) { return factor * field.points[point]; });
    add(points, factors, 1 / (usual.bend * std::sqrt(usual.bend * usual.bend + std::norm(bend / pixel))));
  };
  for (int point = 0; point < width * height; ++point) {
    const int right = width - 1 - point % width, below = height - 1 - point / width;
    add({point}, {1}, 1 / (usual.size * usual.size));
    for (const auto& [room, step] : {std::pair(right, 1), std::pair(below, width)}) {
      if (room > 0) add({point, point + step}, {1, -1}, 1 / (usual.slope * usual.slope));
      if (room > 1) add_bend({point, point + step, point + 2 * step}, {1, -2, 1});
    }
    constexpr double twist = std::numbers::sqrt2;
    if (right > 0 && below > 0)
      add_bend({point, point + 1, point + width, point + width + 1}, {twist, -twist, -twist, twist});
  }
}

}  // namespace

void fit_spline(DisplacementField& field, std::span<const Correspondence> correspondences, double pixel,
                const Stiffness& stiffness) {
  for (const double outlier_distance : outlier_distances) {
    NormalEquations equations(field.grid());
    add_stiffness(field, pixel, stiffness, equations);
    for (const Correspondence& one : correspondences) {
      const Spot displacement = one.moving - one.fixed,
                 residual = (displacement - field(one.fixed)) * std::conj(one.axis);
      const auto with = [&](double deviation, int k) {
        return one.variance[k] + std::pow(deviation * pixel, 2);
      };
      const double inlier = 1 / (1 + std::pow(residual.real(), 2) / with(outlier_distance, 0) +
                                 std::pow(residual.imag(), 2) / with(outlier_distance, 1));
      const DisplacementField::Support support = field.support_at(one.fixed);
      equations.add(support.points, support.weights, displacement, one.axis,
                    {inlier * inlier / with(least_deviation, 0), inlier * inlier / with(least_deviation, 1)});
    }
    equations.solve(field.points);
  }
  field.prevent_folding();
}

}  // namespace correlate::registration
