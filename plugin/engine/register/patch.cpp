// A patch's displacement is one Newton step towards the point where the moving side is uncorrelated with the
// fixed side's gradient. Only the moving side is interpolated and only the fixed one gives the gradient, so
// noise causes no bias towards or away from whole pixels, as it does when a score is maximised.
#include "register/patch.h"

#include "image/filters.h"
#include "image/lanes.h"
#include "resample/resample.h"

namespace correlate::registration {
namespace {

// The radius of the blur that takes out the finest detail, which is mostly noise and aliasing.
constexpr int smoothing = 2, patch_margin = smoothing + 2;
// After that blur, noise has one independent sample in this many pixels.
constexpr double pixels_per_sample = 8;
// To match focus, the sharper side is blurred by each of these radii in turn. The reach is three standard
// deviations of their combined blur.
constexpr std::array defocus_steps{1, 1, 1, 2, 2, 3, 4, 6};
constexpr int defocus_reach = 9;
// Aliasing puts this share of a straight line's gradient energy along the line. It is the same on both sides,
// and must not count as detail.
constexpr double grid_leak = 2e-3;
// Interpolation leaves about this share of a patch's energy unexplained, even without noise.
constexpr double least_residual = 1e-3;
// In pixels. The linearisation does not hold for longer displacements, so they are clamped.
constexpr double longest_displacement = 1.5;

using Array = std::vector<float>;

// A symmetric 2 × 2 matrix.
struct Tensor {
  double xx = 0, xy = 0, yy = 0;

  [[nodiscard]] double trace() const { return xx + yy; }
  [[nodiscard]] double along(Spot way) const {
    return xx * way.real() * way.real() + 2 * xy * way.real() * way.imag() + yy * way.imag() * way.imag();
  }
  [[nodiscard]] std::array<Spot, 2> principal_axes() const {
    const Spot major = std::polar(1.0, std::atan2(2 * xy, xx - yy) / 2);
    return {major, {-major.imag(), major.real()}};
  }
};

// The pixels of some areas in one array: channel by channel, and within that area by area. Each is
// multiplied by the root of its weight, so that dot products are weighted sums.
class Packing {
 public:
  Packing(const Raster& raster, const Raster& weights, std::vector<Rect> areas)
      : areas_(std::move(areas)), channels_(raster.channels()) {
    for (const Rect& area : areas_) starts_.push_back(starts_.back() + area.area());
    roots_.assign(starts_.back(), 1);
    if (weights.planes() > 0)
      for_rows([&](std::size_t first, int x, int y, int count) {
        std::transform(weights.at(0, x, y), weights.at(0, x, y) + count, &roots_[first],
                       [](float weight) { return std::sqrt(weight); });
      });
    nuisances_.push_back(roots_);
  }

  [[nodiscard]] double weight() const { return dot(roots_, roots_) * channels_; }

  // The central difference along (dx, dy), or with neither the values.
  [[nodiscard]] Array read(const Raster& raster, int dx = 0, int dy = 0) const {
    Array array(roots_.size() * channels_);
    const Rect& all = raster.bounds();
    for (int c = 0; c < channels_; ++c) {
      for_rows([&](std::size_t first, int x, int y, int count) {
        float* __restrict to = &array[c * roots_.size() + first];
        const float *roots = &roots_[first], *before = raster.at(c, x, std::max(y - dy, all.y)),
                    *after = raster.at(c, x, std::min(y + dy, all.bottom() - 1));
        if (dx + dy == 0) return void(std::transform(after, after + count, roots, to, std::multiplies()));
        const int lowest = all.x - x, highest = all.right() - 1 - x;
        const int begin = std::max(0, lowest + dx), end = std::min(count, highest + 1 - dx);
        for (int i = begin; i < end; ++i) to[i] = (after[i + dx] - before[i - dx]) * 0.5F * roots[i];
        if (end - begin == count) return;
        for (const int i : {0, count - 1})
          to[i] = (after[std::min(i + dx, highest)] - before[std::max(i - dx, lowest)]) * 0.5F * roots[i];
      });
    }
    return array;
  }

  // From now on, centred() subtracts the best-fitting plane and not just the mean.
  void allow_shading() {
    for (const bool down : {false, true}) {
      Array ramp = roots_;
      for_rows([&](std::size_t first, int x, int y, int count) {
        for (int i = 0; i < count; ++i)
          ramp[first + i] *= static_cast<float>(down ? y - areas_[0].y : x - areas_[0].x + i);
      });
      nuisances_.push_back(centred(ramp));
    }
  }

  [[nodiscard]] Array centred(Array array) const {
    for (std::size_t first = 0; first < array.size(); first += roots_.size())
      for (const Array& nuisance : nuisances_) remove_along(nuisance, {&array[first], roots_.size()});
    return array;
  }

  // Centred, and all zero if only rounding errors are left.
  [[nodiscard]] Array values(const Raster& raster) const {
    const Array plain = read(raster);
    // Twice, since rounding leaves a remainder of a large mean.
    Array array = centred(centred(plain));
    if (dot(array, array) < 1e-12 * dot(plain, plain) + 1e-18) std::ranges::fill(array, 0.0F);
    return array;
  }

  static void remove_along(std::span<const float> direction, std::span<float> array) {
    const auto share = static_cast<float>(dot(array, direction) / (dot(direction, direction) + 1e-30));
    for (std::size_t i = 0; i < array.size(); ++i) array[i] -= share * direction[i];
  }

  // The dot product over one of the areas.
  [[nodiscard]] double sum(const Array& a, const Array& b, std::size_t area) const {
    const std::size_t count = starts_[area + 1] - starts_[area];
    double total = 0;
    for (std::size_t first = starts_[area]; first < a.size(); first += roots_.size())
      total += dot({&a[first], count}, {&b[first], count});
    return total;
  }
  [[nodiscard]] Tensor tensor(const std::array<Array, 2>& a, const std::array<Array, 2>& b,
                              std::size_t area) const {
    const double xy = sum(a[0], b[1], area);
    return {sum(a[0], b[0], area), &a == &b ? xy : (xy + sum(a[1], b[0], area)) / 2, sum(a[1], b[1], area)};
  }
  [[nodiscard]] std::array<Array, 2> gradient(const Raster& raster) const {
    return {centred(read(raster, 1, 0)), centred(read(raster, 0, 1))};
  }

 private:
  template <typename Visit>
  void for_rows(const Visit& visit) const {
    for (std::size_t first = 0; const Rect& area : areas_)
      for (int y = area.y; y < area.bottom(); ++y, first += area.width) visit(first, area.x, y, area.width);
  }

  std::vector<Rect> areas_;
  int channels_;
  std::vector<std::size_t> starts_{0};
  Array roots_;
  std::vector<Array> nuisances_;
};

double total(const std::array<Array, 2>& a, const std::array<Array, 2>& b) {
  return dot(a[0], b[0]) + dot(a[1], b[1]);
}

Raster own_weights(const Raster& raster) {
  return raster.weighted() ? weights_of(raster) : Raster();
}

// The derivative of the first channel along `way`.
Raster derivative(const Raster& raster, Spot way) {
  const Rect& all = raster.bounds();
  Raster result(all, 1, false);
  const auto across = static_cast<float>(way.real() / 2), down = static_cast<float>(way.imag() / 2);
  for (int y = all.y, last = all.width - 1; y < all.bottom(); ++y) {
    const float *above = raster.row(0, std::max(y - 1, all.y)).data(), *row = raster.row(0, y).data(),
                *below = raster.row(0, std::min(y + 1, all.bottom() - 1)).data();
    float* __restrict to = result.row(0, y).data();
    for (int x = 1; x < last; ++x) to[x] = across * (row[x + 1] - row[x - 1]) + down * (below[x] - above[x]);
    for (const int x : {0, last})
      to[x] = across * (row[std::min(x + 1, last)] - row[std::max(x - 1, 0)]) + down * (below[x] - above[x]);
  }
  return result;
}

}  // namespace

struct Template {
  Template(Raster smooth, const Rect& area, int blocks, Photometry photometry)
      : side(std::move(smooth)),
        parts(cut(area, {divide_up(area.width, blocks), divide_up(area.height, blocks)})),
        packing(side, own_weights(side), parts) {
    if (photometry.shading) packing.allow_shading();
    values = packing.values(side);
    energy = dot(values, values);
    telling = gradient = packing.gradient(side);
    steepness = total(gradient, gradient) + 1e-30;
    for (Array& along : telling) Packing::remove_along(values, along);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const Tensor own = packing.tensor(telling, telling, part);
      structures.emplace_back(own, own.principal_axes());
    }
  }

  Raster side;
  std::vector<Rect> parts;
  Packing packing;
  Array values;
  // `telling` is the gradient without its component along `values`, which a change of contrast could mimic.
  std::array<Array, 2> gradient, telling;
  double energy, steepness;
  std::vector<std::pair<Tensor, std::array<Spot, 2>>> structures;
};

std::shared_ptr<const Template> template_of(const Patches& patches, const Rect& area, int blocks) {
  return std::make_shared<Template>(blurred(patches.fixed.cropped(area.grown(patch_margin)), smoothing), area,
                                    blocks, patches.photometry);
}

Patch::Patch(const Patches& patches, const Rect& area, const Transform& warp, const Template* known)
    : area_(intersection(area, patches.fixed.bounds())),
      warp_(warp),
      photometry_(patches.photometry),
      known_(known) {
  if (area_.empty()) return;
  const Rect around = intersection(patches.fixed.bounds(),
                                   area_.grown(patch_margin + (photometry_.defocus ? defocus_reach : 0)));
  constexpr int taps_reach = 4;
  Raster moving = resampled(patches.moving.cropped(warp.bounds_of(around).grown(taps_reach)), warp, around);
  if (moving.weighted()) known_ = nullptr;
  if (known_ != nullptr) {
    sides_ = {known_->side,
              blurred(known_->side.weighted() ? moving.weighted_by(known_->side) : moving, smoothing)};
    return;
  }
  Raster fixed = patches.fixed.cropped(around);
  if (fixed.weighted() || moving.weighted()) {
    // Both sides get the same weights, so that equal pixels are still equal after smoothing.
    moving = moving.weighted_by(std::exchange(fixed, fixed.weighted_by(moving)));
    if (fixed.cropped(area_).total_weight() < 1e-6) return;
  }
  sides_ = {blurred(fixed, smoothing), blurred(moving, smoothing)};
  if (photometry_.defocus) match_focus();
}

// An edge that is more blurred on one side, and cut off by the patch's border, seems to have moved. So the
// sharper side is blurred for as long as that raises the correlation.
void Patch::match_focus() {
  const Packing packing(sides_[0], own_weights(sides_[0]), {area_});
  for (const int sharper : {0, 1}) {
    const Array target = packing.values(sides_[1 - sharper]);
    const auto likeness = [&](const Raster& side) {
      const Array values = packing.values(side);
      return std::abs(dot(values, target)) / std::sqrt(dot(values, values) + 1e-30);
    };
    const double at_first = likeness(sides_[sharper]);
    double best = at_first;
    for (const int radius : defocus_steps) {
      const Raster softer = blurred(sides_[sharper], radius);
      const double now = likeness(softer);
      if (now <= best) break;
      best = now;
      sides_[sharper] = softer;
    }
    if (best > at_first) return;
  }
}

Patch::Measurement Patch::measure(int blocks) const {
  if (sides_[0].planes() == 0) return {};
  std::optional<Template> fresh;
  const auto& [side, parts, packing, fixed, plain_gradient, gradient, energy, steepness, structures] =
      known_ != nullptr ? *known_ : fresh.emplace(sides_[0], area_, blocks, photometry_);
  Array residual = packing.values(sides_[1]);
  const double moving_energy = dot(residual, residual);
  if (energy == 0 || moving_energy == 0) return {};
  const double sign = photometry_.inverted ? -1 : 1;
  Measurement measurement{{}, sign * dot(fixed, residual) / std::sqrt(energy * moving_energy)};
  if (measurement.correlation <= 0) return measurement;

  Packing::remove_along(fixed, residual);
  const std::array<Array, 2> moving_gradient = packing.gradient(sides_[1]);
  const double moving_steepness = total(moving_gradient, moving_gradient) + 1e-30;
  measurement.gradient_correlation =
      sign * total(plain_gradient, moving_gradient) / std::sqrt(steepness * moving_steepness);
  measurement.focus = std::log(moving_steepness * energy / (steepness * moving_energy));

  double unexplained = dot(residual, residual);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const auto& [own, axes] = structures[part];
    const Tensor shared = packing.tensor(gradient, moving_gradient, part);
    const Spot mismatch(packing.sum(gradient[0], residual, part), packing.sum(gradient[1], residual, part));
    if (!(sign * shared.trace() > 0)) continue;
    Correspondence found{0, centre_of(parts[part]), axes[0]};
    Spot displacement;
    for (int k = 0; const Spot axis : axes) {
      const double curvature = std::max(sign * shared.along(axis), 1e-6 * std::abs(shared.trace()));
      const double own_curvature = own.along(axis) + grid_leak * own.trace();
      displacement -= axis * std::clamp(sign * inner(mismatch, axis) / curvature, -longest_displacement,
                                        longest_displacement);
      unexplained -= std::pow(inner(mismatch, axis), 2) / own_curvature;
      if (k == 1) found.contrast = curvature / static_cast<double>(parts[part].area());
      found.variance[k++] = own_curvature / (curvature * curvature);
    }
    found.moving = warp_(found.fixed + displacement);
    measurement.correspondences.push_back(found);
  }
  const double noise =
      pixels_per_sample * (std::max(unexplained, 0.0) + least_residual * moving_energy) / packing.weight();
  for (Correspondence& found : measurement.correspondences)
    for (double& variance : found.variance) variance *= noise;
  return measurement;
}

std::array<Agreement, 2> Patch::agreement() const {
  if (sides_[0].planes() == 0) return {};
  // Next to a hole or a border, smoothing distorts both sides alike, which would pass for agreement. Those
  // pixels are left out.
  const Rect& all = sides_[0].bounds();
  const int dx = all.width > 4 * smoothing ? smoothing : 0, dy = all.height > 4 * smoothing ? smoothing : 0;
  const Rect inside = intersection(area_, {all.x + dx, all.y + dy, all.width - 2 * dx, all.height - 2 * dy});
  if (inside.empty()) return {};
  Raster weights = own_weights(sides_[0]);
  if (weights.planes() > 0)
    weights = combined([](float own, float around) { return around > 0.97F * own ? own : 0; }, weights,
                       blurred(weights, smoothing));
  const Packing packing(sides_[0], weights, {inside});
  const std::array<Array, 2> gradient = packing.gradient(sides_[0]);
  const Tensor structure = packing.tensor(gradient, gradient, 0);
  const Array level = packing.read(sides_[0]);
  const double rounding = 1e-13 * dot(level, level) + 1e-30;

  std::array<Agreement, 2> agreements;
  for (int k = 0; const Spot axis : structure.principal_axes()) {
    Agreement& agreement = agreements[k++];
    const Raster fixed = derivative(sides_[0], axis),
                 moving = derivative(sides_[1], photometry_.inverted ? -axis : axis);
    const Array a = packing.values(fixed), b = packing.values(moving);
    agreement.energy = dot(a, a);
    agreement.moving_energy = dot(b, b);
    const double shared = agreement.covariance = dot(a, b);
    if (agreement.energy < rounding || shared <= 0) continue;
    const double leak = k == 2 ? 1 + grid_leak * structure.trace() / agreement.energy : 1;
    agreement.correlation = shared / std::sqrt(agreement.energy * agreement.moving_energy) / leak;

    // Kac and Rice's count of independent samples, from the bandwidth of what the two sides share.
    const Tensor band = packing.tensor({packing.read(fixed, 1, 0), packing.read(fixed, 0, 1)},
                                       {packing.read(moving, 1, 0), packing.read(moving, 0, 1)}, 0);
    const double determinant = band.trace() > 0 ? std::max(band.xx * band.yy - band.xy * band.xy, 0.0) : 0;
    const double per_pixel = k == 2
                                 ? std::min(std::sqrt(determinant) / shared, 0.6) / std::numbers::pi
                                 : std::sqrt(std::clamp(band.trace() / shared, 0.0, 1.0) / packing.weight());
    // Sparse detail fills fewer pixels than the patch has. The kurtosis tells how many: it is 3 for Gaussian
    // detail that fills them all.
    Array products(a.size());
    const auto scale = static_cast<float>(1 / std::sqrt(agreement.energy * agreement.moving_energy));
    std::ranges::transform(a, b, products.begin(),
                           [scale](float one, float other) { return one * other * scale; });
    const double filled = std::min(packing.weight(), 3 / dot(products, products));
    agreement.samples = per_pixel * filled;
    agreement.sparseness = std::log(packing.weight() / filled);
  }
  return agreements;
}

std::array<std::array<Raster, 2>, 2> Patch::gradients() const {
  std::array<std::array<Raster, 2>, 2> result;
  for (int side = 0; side < 2 && sides_[0].planes() > 0; ++side) {
    for (int k = 0; const Spot axis : {Spot(1, 0), Spot(0, 1)}) {
      const Raster plain = derivative(sides_[side], side == 1 && photometry_.inverted ? -axis : axis);
      result[side][k++] = premultiplied(plain, sides_[0]);
    }
  }
  return result;
}

}  // namespace correlate::registration
