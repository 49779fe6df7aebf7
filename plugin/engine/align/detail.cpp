#include "align/detail.h"

#include "image/filters.h"
#include "image/lanes.h"
#include "resample/resample.h"

namespace correlate::align {
namespace {

// `to` = combine(a, b), in the first plane.
template <typename Combine>
void combine_rows(const Raster& a, const Raster& b, const Raster& to, const Combine& combine) {
  for (int y = to.bounds().y; y < to.bounds().bottom(); ++y)
    std::ranges::transform(a.row(0, y), b.row(0, y), to.row(0, y).begin(), combine);
}

Raster premultiplied(const Raster& raster) {
  if (!raster.weighted()) return raster;
  Raster product(raster.bounds(), 1, false);
  for (int y = raster.bounds().y; y < raster.bounds().bottom(); ++y)
    std::ranges::transform(raster.row(0, y), raster.row(1, y), product.row(0, y).begin(), std::multiplies());
  return product;
}

}  // namespace

Raster detail_of(const Raster& picture) {
  const Raster band = blurred(picture, 1), squares = blurred(picture, 6);
  // Rounding in a flat area is no detail.
  combine_rows(band, squares, band, [](float fine, float coarse) {
    return std::abs(fine - coarse) > 1e-6F * std::abs(coarse) ? fine - coarse : 0;
  });
  combine_rows(band, band, squares, std::multiplies());
  const Raster energy = blurred(squares, 12), weighted_band = premultiplied(band);
  double total = 0;
  for (int y = band.bounds().y; y < band.bounds().bottom(); ++y)
    total += dot(weighted_band.row(0, y), band.row(0, y));
  const auto floor = static_cast<float>(0.02 * total / (picture.total_weight() + 1e-9) + 1e-30);
  combine_rows(weighted_band, energy, weighted_band,
               [floor](float value, float local) { return value / std::sqrt(local + floor); });
  return weighted_band;
}

Raster posed_detail(const Raster& detail, const Pose& pose) {
  return premultiplied(resampled(detail, pose.inverse(), pose.bounds_of(detail.bounds())));
}

Detail::Detail(const Raster& detail) : raster(detail), values(detail.prepared()) {
  const Raster squared(detail.bounds(), 1, false);
  combine_rows(detail, detail, squared, std::multiplies());
  squares = squared.prepared();
}

}  // namespace correlate::align
