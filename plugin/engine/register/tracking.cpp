#include "register/tracking.h"

#include "core/parallel.h"
#include "register/patch_search.h"

namespace correlate::registration {
namespace {

// Of a patch, in pixels.
constexpr int least_side = 16, greatest_side = 32;
// A patch whose gradients correlate less shows different things in the two frames. With the second, a patch
// is not looked for elsewhere.
constexpr double least_patch_correlation = 0.4, sure_correlation = 0.75;

}  // namespace

void lay_patches(Patches& patches, const Rect& area, double stride, const Mapping& mapping) {
  const int side = std::clamp(static_cast<int>(1.4 * stride), least_side, greatest_side);
  for (const Rect& cell : cut_evenly(area, static_cast<int>(stride))) {
    const Point centre = pixel_at(centre_of(cell));
    const Spot there = mapping(centre_of(cell));
    if (patches.fixed.weight(centre) > 0 && std::norm(there) < 1e18 &&
        patches.moving.weight(pixel_at(there)) > 0)
      patches.areas.push_back(
          intersection(patches.fixed.bounds(), {centre.x - side / 2, centre.y - side / 2, side, side}));
  }
}

std::vector<Correspondence> track_patches(const FramePair& pair, const Patches& patches,
                                          const Mapping& mapping) {
  const std::vector<Rect>& areas = patches.areas;
  const auto local_warp = [&](const Rect& area) { return linearized(mapping, area).value_or(Transform()); };
  std::vector<Patch::Measurement> found(areas.size());
  const auto follow = [&](int i, Spot offset) {
    const Patch::Measurement now =
        Patch(patches, areas[i], local_warp(areas[i]).after(Transform::translation(offset))).measure(1);
    if (now.gradient_correlation > std::max(least_patch_correlation, found[i].gradient_correlation))
      found[i] = now;
  };
  parallel_for(static_cast<int>(areas.size()), [&](int i) { follow(i, 0); });

  std::vector<int> lost;
  std::vector<Rect> lost_areas;
  for (int i = 0; i < std::ssize(areas); ++i) {
    if (found[i].gradient_correlation >= sure_correlation) continue;
    lost.push_back(i);
    lost_areas.push_back(areas[i]);
  }
  const std::vector<Spot> shifts =
      search_patches(pair.correlator.context(), pair.control, patches, lost_areas, local_warp);
  parallel_for(static_cast<int>(lost.size()), [&](int i) {
    if (shifts[i] != 0.0) follow(lost[i], shifts[i]);
  });

  std::vector<Correspondence> all;
  for (const Patch::Measurement& one : found)
    if (!one.correspondences.empty()) all.push_back(one.correspondences[0]);
  return all;
}

}  // namespace correlate::registration
