#include "find/eigen_templates.h"

#include <Eigen/Eigenvalues>

#include "image/filters.h"

namespace correlate::find {
namespace {

// The values of `pixels`, channel after channel, each less its mean; of length 1, unless they are flat.
Eigen::VectorXf centred(const Raster& drawing, std::span<const Point> pixels) {
  Eigen::MatrixXf values(pixels.size(), drawing.channels());
  for (int c = 0; c < drawing.channels(); ++c) {
    for (Eigen::Index i = 0; const auto [x, y] : pixels) values(i++, c) = *drawing.at(c, x, y);
    values.col(c).array() -= values.col(c).mean();
  }
  return Eigen::Map<Eigen::VectorXf>(values.data(), values.size()).normalized();
}

Raster drawn(const Eigen::VectorXf& values, std::span<const Point> pixels, const Raster& like) {
  const Raster result = with_weights(zeros(like.bounds(), like.channels()), weights_of(like));
  Eigen::Index i = 0;
  for (int c = 0; c < like.channels(); ++c)
    for (const auto [x, y] : pixels) *result.at(c, x, y) = values[i++];
  return result;
}

}  // namespace

EigenTemplates::EigenTemplates(std::span<const Raster> drawings, double lost) {
  std::vector<Point> pixels;
  for_each_pixel(drawings[0].bounds(), [&](Point at) {
    if (drawings[0].weight(at) > 0) pixels.push_back(at);
  });
  const Eigen::Index count = std::ssize(drawings);
  std::vector<Eigen::VectorXf> vectors(count);
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(count, count);
  for (Eigen::Index i = 0; i < count; ++i) {
    vectors[i] = centred(drawings[i], pixels);
    for (Eigen::Index j = 0; j <= i; ++j) products(i, j) = vectors[i].dot(vectors[j]);
  }
  // It reads the lower triangle, and puts the largest eigenvalue last.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(products);
  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(count, count);
  Eigen::Index kept = 0;
  for (Eigen::VectorXd left = products.diagonal(); kept < count && left.maxCoeff() > lost; ++kept) {
    const Eigen::VectorXd mix = solver.eigenvectors().col(count - 1 - kept);
    Eigen::VectorXf sum = Eigen::VectorXf::Zero(vectors[0].size());
    for (Eigen::Index i = 0; i < count; ++i) sum += static_cast<float>(mix[i]) * vectors[i];
    templates.push_back(drawn(sum, pixels, drawings[0]));
    columns.col(kept) = mix * double{sum.norm()};
    left -= columns.col(kept).cwiseAbs2();
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    const Eigen::VectorXd own = columns.row(i).normalized();
    shares.emplace_back(own.begin(), own.begin() + kept);
  }
}

}  // namespace correlate::find
