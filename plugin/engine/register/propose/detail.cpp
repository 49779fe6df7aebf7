#include "register/propose/detail.h"

#include "image/filters.h"
#include "image/lanes.h"
#include "resample/resample.h"

namespace correlate::registration {
namespace {

// Radii of blurs: the two that bound the pass band, and the window of the local contrast.
constexpr int finest_detail = 1, coarsest_detail = 6, contrast_window = 12;
// Detail with less than this share of the picture's mean energy is not raised to full contrast.
constexpr double faintest_detail = 0.02;

}  // namespace

Raster detail_of(const Raster& picture) {
  const Raster band = band_passed(picture, finest_detail, coarsest_detail);
  double total = 0;
  for (int y = band.bounds().y; y < band.bounds().bottom(); ++y) total += dot(band.row(0, y), band.row(0, y));
  const auto floor = static_cast<float>(faintest_detail * total / (picture.total_weight() + 1e-9) + 1e-30);
  const Raster squares = combined(std::multiplies(), band, band);
  return combined(
      [floor](float value, float energy) { return value / std::sqrt(energy + floor); }, band,
      blurred(picture.weighted() ? with_weights(squares, weights_of(picture)) : squares, contrast_window));
}

Raster warped_detail(const Raster& detail, const Transform& transform) {
  const Raster warped = resampled(detail, transform.inverse(), transform.bounds_of(detail.bounds()));
  return premultiplied(warped, warped);
}

Detail::Detail(const Raster& detail)
    : raster(detail),
      values(detail.prepared()),
      squares(combined(std::multiplies(), detail, detail).prepared()) {}

ScoreMap products_of(Correlator& correlator, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements, const Control& control) {
  ScoreMap map(placements);
  correlator.fill(Comparison(scene, pattern, Measure::raw, Channels::luminance, 0), Method::rough, placements,
                  map, control);
  return map;
}

}  // namespace correlate::registration
