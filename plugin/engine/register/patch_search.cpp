#include "register/patch_search.h"

#include "core/parallel.h"
#include "correlation_signatures.h"
#include "image/lanes.h"

namespace correlate::registration {
namespace {

constexpr int shifts_across = records::PATCH_SHIFTS, search_reach = shifts_across / 2;
// A shift is accepted if its NCC is at least `least_peak`, and `least_peak_gain` above that of no shift.
constexpr double least_peak = 0.5;
constexpr double least_peak_gain = 0.1;
// The share of its score that a shift loses at the limit of the search, so that of equal peaks along an edge
// or in a grid the nearest wins.
constexpr double distance_penalty = 0.1;

enum class SearchBuffer { patches, scores };

// Copies what the two planes hold of `area` into squares of `side`.
void pack(const std::array<Raster, 2>& planes, const Rect& area, int side, float* to) {
  for (const Raster& plane : planes) {
    const Raster part = plane.cropped(area);
    for (int y = part.bounds().y; y < part.bounds().bottom(); ++y)
      std::ranges::copy(part.row(0, y), to + Rect{area.x, area.y, side, side}.index_of(part.bounds().x, y));
    to += Size{side, side}.area();
  }
}

Spot best_shift(std::span<const float> scores, double patch_norm) {
  const Rect all{-search_reach, -search_reach, shifts_across, shifts_across};
  double best = std::max(least_peak * patch_norm, scores[all.index_of(0, 0)] + least_peak_gain * patch_norm);
  Point shift;
  for (int y = all.y; y < all.bottom(); ++y) {
    for (int x = all.x; x < all.right(); ++x) {
      const double score = scores[all.index_of(x, y)] *
                           (1 - distance_penalty * (x * x + y * y) / (search_reach * search_reach));
      if (score > best) std::tie(best, shift) = std::pair(score, Point{x, y});
    }
  }
  // A peak on the rim may be the flank of one beyond it.
  return all.grown(-1).contains({shift.x, shift.y, 1, 1}) ? spot_of(shift) : 0;
}

}  // namespace

std::vector<Spot> search_patches(device::Context& context, const Control& control, const Patches& patches,
                                 std::span<const Rect> areas,
                                 const std::function<Transform(const Rect&)>& warp_of) {
  const auto count = static_cast<int>(areas.size());
  if (count == 0) return {};
  int side = 0;
  for (const Rect& area : areas) side = std::max({side, area.width, area.height});
  const std::size_t patch_size = 2 * Size{side, side}.area(),
                    record_size = patch_size + 2 * Size{side + shifts_across, side + shifts_across}.area();
  constexpr std::size_t scores_each = static_cast<std::size_t>(shifts_across) * shifts_across;
  std::vector<float> packed(record_size * count), scores(scores_each * count);
  std::vector<double> norms(count);
  parallel_for(count, [&](int i) {
    const auto [fixed, moving] = Patch(patches, areas[i].grown(search_reach), warp_of(areas[i])).gradients();
    float* record = &packed[record_size * i];
    pack(fixed, areas[i], side, record);
    pack(moving, areas[i].grown(search_reach), side + shifts_across, record + patch_size);
    // The kernel reads every other row.
    norms[i] = std::sqrt(dot({record, patch_size}, {record, patch_size}) / 2);
  });

  context.reserve({{SearchBuffer::patches, packed.size() * sizeof(float)},
                   {SearchBuffer::scores, scores.size() * sizeof(float)}});
  const device::Launch launch =
      context
          .grid(context.kernel(kernels::search_patches, Precision::fast, control), scores_each, count,
                16.0 * side * side)
          .with(context[SearchBuffer::patches], side, context[SearchBuffer::scores]);
  context.run({device::upload_of(context[SearchBuffer::patches], std::move(packed)), launch,
               device::download_to(scores, context[SearchBuffer::scores])},
              control, {});
  std::vector<Spot> found(count);
  for (int i = 0; i < count; ++i) found[i] = best_shift({&scores[scores_each * i], scores_each}, norms[i]);
  return found;
}

}  // namespace correlate::registration
