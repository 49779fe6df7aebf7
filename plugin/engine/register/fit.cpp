#include "register/fit.h"

#include <Eigen/Cholesky>
#include <numeric>
#include <vector>

#include "core/quantile.h"

namespace correlate::registration {
namespace {

// The scale of the robust loss. A correspondence has a quarter of its weight where its squared residual is
// `outlier_chi_square` times its own variance plus `outlier_scatter` times the scatter. The latter is low, so
// that under parallax the fit settles on one surface.
constexpr double outlier_chi_square = 16, outlier_scatter = 4;
// The scatter is the variance that all residuals have beyond noise, as from parallax. It is estimated from a
// low quantile, which holds even if most are outliers. `normal_square_there` is that quantile of a squared
// standard normal variable.
constexpr double scatter_quantile = 0.3;
constexpr double normal_square_there = 0.148;
// In square pixels. Correspondences with less variance than this have about equal salience.
constexpr double sure_variance = 0.02;
// In square pixels: a weak prior, which holds a parameter near its start if the correspondences do not
// determine it.
constexpr double prior_variance = 25;
// A richer model must lower the chi-square by this much, and by this much more for each added parameter.
// Chance does that about once in ten thousand times.
constexpr double significant_gain = 12;
constexpr double gain_per_parameter = 2;
// A patch's scatter is taken to be shared by `sharing_neighbours` others. Over `gross_scatter` square pixels
// there is parallax, and fits before the final one keep the richest model.
constexpr double sharing_neighbours = 4, gross_scatter = 0.05;
constexpr int most_reweightings = 20;

constexpr int most_parameters = MotionModel::generators;
using Parameters = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most_parameters>;
using NormalMatrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most_parameters, most_parameters>;

std::array<double, 2> parts_of(Spot spot) {
  return {spot.real(), spot.imag()};
}

class LeastSquares {
 public:
  explicit LeastSquares(std::span<const Correspondence> correspondences)
      : all_(correspondences), weights_(correspondences.size()) {
    // Where no transform fits everything, the most weight goes to the salient patches, in which a misfit
    // would be most visible: corners with contrast.
    double mean = 1e-60;
    for (const Correspondence& one : all_) mean += one.contrast / static_cast<double>(all_.size());
    for (const Correspondence& one : all_)
      saliences_.push_back((one.contrast / (one.contrast + mean) + 1e-3) /
                           (1 + one.variance[1] / sure_variance));
    const double usual =
        std::transform_reduce(saliences_.begin(), saliences_.end(), saliences_.begin(), 0.0) /
        std::reduce(saliences_.begin(), saliences_.end());
    for (double& salience : saliences_) salience /= usual;
    const auto pixel = [](Spot spot) { return Rect{pixel_at(spot).x, pixel_at(spot).y, 1, 1}; };
    for (const Correspondence& one : all_) {
      fixed_area_ = enclosure(fixed_area_, pixel(one.fixed));
      moving_area_ = enclosure(moving_area_, pixel(one.moving));
    }
  }

  Fit robust(const Transform& start, MotionModel model) {
    Fit fit{start, model};
    Parameters total = Parameters::Zero(model.size());
    for (int round = 0; round < most_reweightings && !all_.empty(); ++round) {
      reweigh(fit.transform, model);
      if (improve(fit, total) < 0.05 * fit.error.value_or(0)) break;
    }
    return fit;
  }

  // One least-squares step in `model`, with the weights of the last robust fit, whose result is `near`.
  [[nodiscard]] Fit plain(const Transform& near, MotionModel model) const {
    Fit fit{model.nearest(near, moving_area_), model};
    Parameters total = Parameters::Zero(model.size());
    improve(fit, total);
    return fit;
  }

  [[nodiscard]] double chi_square(const Transform& transform) const {
    double sum = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const auto [along, across] = parts_of(all_[i].residual(transform));
      sum += weights_[i][0] * along * along + weights_[i][1] * across * across;
    }
    return sum / dispersion_;
  }

  // Scatter is correlated between neighbouring patches, and noise is not. This is the factor by which that
  // inflates a chi-square.
  [[nodiscard]] double dependence() const {
    double total = 1e-60, scattered = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      total += weights_[i][0];
      scattered += weights_[i][0] * scatter_ / (scatter_ + all_[i].variance[0] * saliences_[i]);
    }
    return 1 + sharing_neighbours * scattered / total;
  }

  [[nodiscard]] double scatter() const { return scatter_; }
  [[nodiscard]] double distance(const Transform& a, const Transform& b) const {
    return a.distance_to(b, moving_area_);
  }

 private:
  // The variance that all correspondences have beyond their own, as parallax adds it.
  [[nodiscard]] double scatter_of(std::span<const Spot> residuals) const {
    std::vector<std::pair<double, double>> excesses;
    excesses.reserve(2 * all_.size());
    for (std::size_t i = 0; i < all_.size(); ++i) {
      for (int k = 0; const double residual : parts_of(residuals[i])) {
        const double variance = all_[i].variance[k++];
        excesses.emplace_back(residual * residual / normal_square_there - variance,
                              saliences_[i] / (variance + sure_variance));
      }
    }
    return std::max(weighted_quantile(std::move(excesses), scatter_quantile), 0.0);
  }

  // Geman and McClure's weights.
  void reweigh(const Transform& transform, MotionModel model) {
    std::vector<Spot> residuals(all_.size());
    std::ranges::transform(all_, residuals.begin(),
                           [&](const Correspondence& one) { return one.residual(transform); });
    scatter_ = scatter_of(residuals);
    double inliers = 0, squares = 0;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const auto [along, across] = parts_of(residuals[i]);
      const double first = 1 / (all_[i].variance[0] + scatter_),
                   second = 1 / (all_[i].variance[1] + scatter_);
      const auto reach = [&](int k) {
        return outlier_chi_square * all_[i].variance[k] + outlier_scatter * scatter_;
      };
      const double inlier = 1 / std::pow(1 + along * along / reach(0) + across * across / reach(1), 2);
      for (const int k : {0, 1}) weights_[i][k] = inlier / (all_[i].variance[k] + scatter_ / saliences_[i]);
      squares += weights_[i][0] * along * along + weights_[i][1] * across * across;
      inliers += inlier * (std::min(first, 1.0) + std::min(second, 1.0));
    }
    // The dispersion scales the stated variances down if the residuals are smaller. A prior keeps it near 1
    // when there are few of them.
    constexpr double prior_count = 6;
    dispersion_ =
        std::min((squares + prior_count) / (std::max(inliers - model.size(), 0.0) + prior_count), 1.0);
  }

  // One Gauss-Newton step. Returns its length.
  double improve(Fit& fit, Parameters& total) const {
    const int size = fit.model.size();
    const double prior = 1 / (prior_variance * (1 + scatter_));
    Eigen::Matrix<double, most_parameters, most_parameters> sums = decltype(sums)::Zero();
    Parameters right = -prior * total;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      const Spot there = fit.transform(all_[i].moving), residual = all_[i].fixed - there;
      const auto jacobian = fit.model.jacobian(there, fixed_area_);
      const Spot along = all_[i].axis, across(-along.imag(), along.real());
      for (int k = 0; k < size; ++k) {
        const Spot weighted = weights_[i][0] * inner(jacobian[k], along) * along +
                              weights_[i][1] * inner(jacobian[k], across) * across;
        right[k] += inner(weighted, residual);
        for (int l = 0; l <= k; ++l) sums(k, l) += inner(weighted, jacobian[l]);
      }
    }
    const NormalMatrix identity = NormalMatrix::Identity(size, size);
    const NormalMatrix covariance =
        NormalMatrix(sums.topLeftCorner(size, size) + prior * identity).llt().solve(identity);
    const Parameters step = covariance * right;
    if (!step.allFinite()) return 0;
    total += step;
    fit.transform =
        fit.model.update({step.data(), static_cast<std::size_t>(size)}, fixed_area_).after(fit.transform);
    fit.richest_error = fit.error = std::sqrt(dispersion_ * covariance.trace());
    return step.norm();
  }

  std::span<const Correspondence> all_;
  std::vector<std::array<double, 2>> weights_;
  std::vector<double> saliences_;
  Rect fixed_area_, moving_area_;
  double scatter_ = 0, dispersion_ = 1;
};

}  // namespace

Fit robust_fit(std::span<const Correspondence> correspondences, const Transform& start, MotionModel model) {
  return LeastSquares(correspondences).robust(start, model);
}

Fit simplest_fit(std::span<const Correspondence> correspondences, const Transform& start, MotionModel richest,
                 Parsimony parsimony) {
  LeastSquares squares(correspondences);
  const Fit rich = squares.robust(start, richest);
  for (const MotionModel model : models::nested) {
    if (!rich.error || model == richest || (!parsimony.final && squares.scatter() > gross_scatter)) break;
    const Transform simple = squares.plain(rich.transform, model).transform;
    const double gain = squares.chi_square(simple) - squares.chi_square(rich.transform);
    if (gain < (parsimony.final ? squares.dependence() : 1) *
                   (significant_gain + gain_per_parameter * (richest.size() - model.size())) ||
        squares.distance(simple, rich.transform) < parsimony.negligible) {
      Fit fit = squares.robust(simple, model);
      fit.richest_error = rich.error;
      return fit;
    }
  }
  return rich;
}

}  // namespace correlate::registration
