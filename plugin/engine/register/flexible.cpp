#include "register/flexible.h"

#include "core/quantile.h"
#include "geometry/coverage.h"
#include "register/spline_fit.h"
#include "register/tracking.h"

namespace correlate::registration {
namespace {

// The most pixels of the overlap at the first level and at the last.
constexpr std::size_t coarsest_area = 80'000, finest_area = 6'500'000;
// The most patches at one level.
constexpr double most_patches = 5000;
// The control points are this many patches apart.
constexpr double strides_per_cell = 1.5;
// In pixels of a level: how far those of the level before may be off, since their patches were larger.
constexpr double coarser_deviation = 0.5;

int level_for(int level, const Transform& pose, const Rect& area) {
  const double scale = pose.scale_at(pose.inverse()(centre_of(area)));
  return scale > 0 ? std::clamp(level - static_cast<int>(std::lround(std::log2(scale))), 0, level + 8)
                   : level;
}

// The patches of one anchor at one level. All that it takes and gives is in the common coordinates.
class PatchGrid {
 public:
  PatchGrid(const Anchor& anchor, const Warp& warp, const Rect& overlap, int level, double stride)
      : anchor_(anchor), warp_(warp) {
    const Transform& fixed_pose = anchor.warp.nearest_homography();
    const int fixed_level = level_for(level, fixed_pose, overlap),
              moving_level = level_for(level, warp.nearest_homography(), overlap);
    fixed_pixel_ = std::ldexp(1.0, fixed_level);
    moving_pixel_ = std::ldexp(1.0, moving_level);
    patches_ = {
        anchor.pair.fixed.level(fixed_level), anchor.pair.moving.level(moving_level), {}, anchor.photometry};
    const Rect& all = patches_.fixed.bounds();
    const Rect shared =
        intersection(all, fixed_pose.inverse().between_levels(0, fixed_level).bounds_of(overlap));
    if (shared.empty()) return;
    lay_patches(patches_, shared, stride, std::bind_front(&PatchGrid::on_moving, this));
  }

  // Adds a correspondence for each patch that matches: from its place to where the pose alone puts it.
  void measure(std::vector<Correspondence>& all) const {
    for (const auto& [moving, fixed, axis, variance, contrast] :
         track_patches(anchor_.pair, patches_, std::bind_front(&PatchGrid::on_moving, this))) {
      const Spot step = anchor_.warp.nearest_homography().step_at(fixed * fixed_pixel_, axis * fixed_pixel_);
      all.push_back({warp_.nearest_homography()(moving * moving_pixel_),
                     anchor_.warp.forward(fixed * fixed_pixel_),
                     step / std::abs(step),
                     {variance[0] * std::norm(step), variance[1] * std::norm(step)}});
    }
  }

 private:
  [[nodiscard]] Spot on_moving(Spot fixed) const {
    return warp_.backward(anchor_.warp.forward(fixed * fixed_pixel_)) / moving_pixel_;
  }

  const Anchor& anchor_;
  const Warp& warp_;
  double fixed_pixel_, moving_pixel_;
  Patches patches_;
};

std::optional<double> misfit_of(std::span<const Correspondence> all, const DisplacementField& field,
                                double pixel) {
  std::vector<double> distances;
  for (const Correspondence& one : all)
    distances.push_back(one.sure_length(one.moving - one.fixed - field(one.fixed), pixel));
  return distances.empty() ? std::nullopt : std::optional(quantile(std::move(distances), 9, 10));
}

}  // namespace

Bent bend_onto(std::span<const Anchor> anchors, const Transform& pose) {
  Rect overlap;
  for (const auto& [pair, warp, photometry] : anchors) {
    const Transform onto_anchor = warp.nearest_homography().inverse().after(pose);
    overlap = enclosure(overlap, pose.bounds_of(pair.shared_by(onto_anchor)));
  }
  Bent bent{pose, std::nullopt};
  if (overlap.empty()) return bent;
  std::vector<Correspondence> all;
  std::shared_ptr<const DisplacementField> last_field;
  for (int level = level_within(overlap, coarsest_area); level >= level_within(overlap, finest_area);
       --level) {
    const double pixel = std::ldexp(1.0, level);
    const double stride =
        std::max(least_patch_stride, std::sqrt(static_cast<double>(overlap.area()) / most_patches) / pixel);
    std::vector<Correspondence> found;
    for (const Anchor& anchor : anchors) {
      anchor.pair.control.check();
      PatchGrid(anchor, bent.warp, overlap, level, stride).measure(found);
    }
    if (found.empty()) continue;
    // With a margin in which it levels out.
    const double spacing = strides_per_cell * stride * pixel;
    auto field = std::make_shared<DisplacementField>(overlap.grown(static_cast<int>(spacing)), spacing);
    for (int point = 0; last_field && point < std::ssize(field->points); ++point)
      field->points[point] = (*last_field)(field->place_of(point));
    // Where the picture is blurred, only the coarser levels know anything.
    for (Correspondence& coarser : all)
      for (double& variance : coarser.variance) variance += std::pow(coarser_deviation * pixel, 2);
    all.insert(all.end(), found.begin(), found.end());
    fit_spline(*field, all, pixel);
    bent = {{pose, field}, misfit_of(found, *field, pixel)};
    last_field = field;
  }
  return bent;
}

}  // namespace correlate::registration
