// Bundle adjustment, after Brown and Lowe: Levenberg-Marquardt on the reprojection errors, with Cauchy's
// loss. Errors are measured in the frames' pixels, since as angles they could be lowered by a longer lens.
#include "stitch/bundle.h"

#include <Eigen/SparseCholesky>

#include "core/parallel.h"
#include "core/quantile.h"

namespace correlate::stitch {
namespace {

// So many points are used in all, and at least so many of an overlap. Residuals beyond the noise come from
// parallax, which neighbours share, so an overlap's points then count as only the last number.
constexpr std::size_t all_points = 8000, least_sample = 60;
constexpr double independent_points = 2;
// In pixels: the least scale of the loss, which noise alone gives.
constexpr double least_scale = 0.1;
// A residual of this many times the median has half the weight.
constexpr double outlier_medians = 2;
// Standard deviations of the priors, in the order of the lens's unknowns; and of a frame's own zoom, which
// has Cauchy's distribution, since a few frames may have been zoomed a lot.
constexpr std::array<double, Rig::lens_size> usual_lens{3, 0.01, 0.01, 0.05, 0.025, 0.01};
constexpr double usual_zoom = 2e-4;
constexpr int most_rounds = 30;
// A round that lowers the cost by less than this share is the last.
constexpr double settled_share = 1e-4;

// Each frame has three unknowns that turn it, and its zoom. An overlap has those of two frames, and the
// lens's.
constexpr int frame_size = 4, overlap_size = 2 * frame_size + Rig::lens_size;
using Vector = Eigen::Matrix<double, overlap_size, 1>;
using Matrix = Eigen::Matrix<double, overlap_size, overlap_size>;

Rig stepped(Rig rig, const Eigen::Ref<const Eigen::VectorXd>& step) {
  for (Eigen::Index at = 0; Rig::Frame & frame : rig.frames) {
    frame.rotation = Rotation::about({step[at], step[at + 1], step[at + 2]}).after(frame.rotation);
    frame.zoom += step[at + 3];
    at += frame_size;
  }
  for (int k = 0; k < Rig::lens_size; ++k) rig.lens.at(k) += step[rig.count() * frame_size + k];
  return rig;
}

// Of each point, along its axis and across it, in standard deviations.
std::vector<Spot> residuals_of(const Rig& rig, int fixed, int moving, std::span<const Correspondence> points,
                               double scale) {
  const Camera onto = rig.camera(fixed), from = rig.camera(moving);
  std::vector<Spot> residuals(points.size());
  std::ranges::transform(points, residuals.begin(), [&](const Correspondence& one) {
    const Spot gap = (onto.point_of(from.ray_of(one.moving)) - one.fixed) * std::conj(one.axis);
    return Spot(gap.real() / std::sqrt(one.variance[0] + scale * scale),
                gap.imag() / std::sqrt(one.variance[1] + scale * scale));
  });
  return residuals;
}

// One overlap's part of the cost.
struct Term {
  Overlap overlap;
  double scale = 1, weight = 1;
  Matrix normals = Matrix::Zero();
  Vector gradient = Vector::Zero();

  [[nodiscard]] double cost(const Rig& rig) const {
    double sum = 0;
    for (const Spot residual : residuals_of(rig, overlap.fixed, overlap.moving, overlap.points, scale))
      sum += std::log1p(std::norm(residual));
    return weight * sum;
  }

  // By finite differences.
  void linearize(const Rig& rig) {
    constexpr double nudge = 1e-7;
    const Rig two{{rig.frames[overlap.fixed], rig.frames[overlap.moving]}, rig.lens};
    const auto flattened = [&](const Rig& of) -> Eigen::VectorXd {
      const std::vector<Spot> all = residuals_of(of, 0, 1, overlap.points, scale);
      return Eigen::Map<const Eigen::VectorXd>(reinterpret_cast<const double*>(all.data()),
                                               2 * std::ssize(all));
    };
    const Eigen::VectorXd now = flattened(two);
    Eigen::MatrixXd jacobian(now.size(), overlap_size);
    for (int k = 3; k < overlap_size; ++k)
      jacobian.col(k) = (flattened(stepped(two, nudge * Vector::Unit(k))) - now) / nudge;
    // Turning both frames alike changes nothing.
    jacobian.leftCols<3>() = -jacobian.middleCols<3>(frame_size);
    normals.setZero();
    gradient.setZero();
    for (Eigen::Index row = 0; row < now.size(); ++row) {
      const Vector effect = jacobian.row(row);
      const double inlier = weight / (1 + now.segment<2>(row / 2 * 2).squaredNorm());
      normals += inlier * effect * effect.transpose();
      gradient += inlier * now[row] * effect;
    }
  }
};

class Bundle {
 public:
  Bundle(Rig& rig, std::span<const Overlap> overlaps) : rig_(rig), first_lens_(rig.count() * frame_size) {
    for (const auto& [fixed, moving, points] : overlaps) {
      Term& term = terms_.emplace_back(Term{{fixed, moving, {}}});
      const std::size_t count = std::min(points.size(), std::max(all_points / overlaps.size(), least_sample));
      for (std::size_t i = 0; i < count; ++i)
        term.overlap.points.push_back(points[i * points.size() / count]);
    }
  }

  void adjust(Outliers outliers) {
    double damping = 1e-6;
    for (int round = 0; round < most_rounds && !terms_.empty(); ++round) {
      set_scales(outliers);
      parallel_for(static_cast<int>(terms_.size()), [&](int i) { terms_[i].linearize(rig_); });
      const double before = cost(rig_);
      Rig next = stepped(rig_, step(damping));
      for (; !(cost(next) <= before); next = stepped(rig_, step(damping))) {
        damping *= 30;
        if (damping > 1e3) return;
      }
      damping = std::max(damping / 30, 1e-9);
      rig_ = next;
      if (cost(rig_) > (1 - settled_share) * before) return;
    }
  }

 private:
  void set_scales(Outliers outliers) {
    std::vector<double> medians(terms_.size());
    std::ranges::transform(terms_, medians.begin(),
                           [&](const Term& term) { return median_residual(rig_, term.overlap); });
    const double usual = std::max(outlier_medians * quantile(medians, 1, 2), least_scale);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      Term& term = terms_[i];
      term.scale = outliers == Outliers::among_points ? std::max(outlier_medians * medians[i], usual) : usual;
      term.weight = std::pow(term.scale / usual, 2) *
                    std::min(independent_points / static_cast<double>(term.overlap.points.size()) +
                                 std::pow(least_scale / usual, 2),
                             1.0);
    }
  }

  [[nodiscard]] double cost(const Rig& rig) const {
    const double focal = std::exp(rig.lens[Rig::log_focal]);
    if (!rig.focal_is_known && !(focal > shortest_focal / 1.1 && focal < 1.1 * longest_focal))
      return HUGE_VAL;
    double sum = 0;
    for (const Term& term : terms_) sum += term.cost(rig);
    for (const Rig::Frame& frame : rig.frames) sum += std::log1p(std::pow(frame.zoom / usual_zoom, 2));
    for (int k = 0; k < Rig::lens_size; ++k) sum += std::pow(rig.lens.at(k) / usual_lens.at(k), 2);
    return sum;
  }

  [[nodiscard]] Eigen::VectorXd step(double damping) const {
    constexpr double held = 1e18;
    std::vector<Eigen::Triplet<double>> entries;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(first_lens_ + Rig::lens_size);
    const auto expect_zero = [&](int unknown, double value, double weight) {
      entries.emplace_back(unknown, unknown, weight);
      gradient[unknown] += weight * value;
    };
    for (int index = 0; index < rig_.count(); ++index) {
      // All the frames could turn together.
      for (int k = 0; k < 3; ++k) expect_zero(index * frame_size + k, 0, 1);
      const double zoom = rig_.frames[index].zoom;
      expect_zero(index * frame_size + 3, zoom, 1 / (usual_zoom * usual_zoom + zoom * zoom));
    }
    for (int k = 0; k < Rig::lens_size; ++k)
      expect_zero(first_lens_ + k, rig_.lens.at(k), std::pow(usual_lens.at(k), -2));
    if (rig_.focal_is_known) expect_zero(first_lens_ + Rig::log_focal, 0, held);
    for (const Term& term : terms_) {
      const auto unknown = [&](int k) {
        return k < 2 * frame_size
                   ? (k < frame_size ? term.overlap.fixed : term.overlap.moving) * frame_size + k % frame_size
                   : first_lens_ + k - 2 * frame_size;
      };
      for (int row = 0; row < overlap_size; ++row) {
        gradient[unknown(row)] += term.gradient[row];
        for (int column = 0; column < overlap_size; ++column)
          entries.emplace_back(unknown(row), unknown(column),
                               term.normals(row, column) * (row == column ? 1 + damping : 1));
      }
    }
    Eigen::SparseMatrix<double> normals(gradient.size(), gradient.size());
    normals.setFromTriplets(entries.begin(), entries.end());
    return -Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(normals).solve(gradient);
  }

  Rig& rig_;
  int first_lens_;
  std::vector<Term> terms_;
};

}  // namespace

void adjust_bundle(Rig& rig, std::span<const Overlap> overlaps, Outliers outliers) {
  Bundle(rig, overlaps).adjust(outliers);
}

double median_residual(const Rig& rig, const Overlap& overlap) {
  const Camera onto = rig.camera(overlap.fixed), from = rig.camera(overlap.moving);
  std::vector<double> squares(overlap.points.size());
  std::ranges::transform(overlap.points, squares.begin(), [&](const Correspondence& one) {
    return std::norm(onto.point_of(from.ray_of(one.moving)) - one.fixed);
  });
  return std::sqrt(quantile(std::move(squares), 1, 2));
}

}  // namespace correlate::stitch
