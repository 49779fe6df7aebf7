#include "register/overlap.h"

#include <numeric>

#include "core/parallel.h"
#include "geometry/coverage.h"
#include "register/patch_search.h"

namespace correlate::registration {
namespace {

// In pixels. A smaller overlap is cut into patches of half the side, so that there are enough.
constexpr double small_overlap_area = 40'000;
// In pixels of the level: refinement stops at a step shorter than this, for each Aim.
constexpr double steering_step = 0.05, final_step = 0.003;
// A patch's chance of being sampled saturates with its worth (cornerness), and is half the highest at
// `ample_worth` times the mean. A blank patch has `blank_share` of the highest.
constexpr double ample_worth = 10, blank_share = 0.015;

// How well a patch can be located, from its structure tensor two levels coarser. Corners score higher than
// edges.
double cornerness(const Raster& coarse, const Rect& patch) {
  // Reads in place: threads that each made a crop would contend for the raster's reference count.
  const Rect part = intersection(coarse.bounds(), at_level(patch, 2));
  float xx = 0, xy = 0, yy = 0;
  for (int y = part.y + 1; y < part.bottom(); ++y) {
    const float *row = coarse.at(0, part.x, y), *above = row - coarse.pitch();
    for (int x = 1; x < part.width; ++x) {
      const float one = row[x] - above[x - 1], other = above[x] - row[x - 1];
      xx += one * one;
      xy += one * other;
      yy += other * other;
    }
  }
  return (std::sqrt(std::max(xx * yy - xy * xy, 0.0F)) + 0.1 * (xx + yy)) *
         coarse.weight(pixel_at(centre_of(part)));
}

// Systematic sampling: cuts the list of patches into `count` runs, which are shorter where the patches are
// worth more, and takes the best of each. That spreads the sample over the overlap.
void choose_by_worth(const std::vector<Rect>& all, const std::vector<double>& worths, int count,
                     Patches& chosen) {
  const double mean = std::reduce(worths.begin(), worths.end()) / static_cast<double>(worths.size()) + 1e-60;
  std::vector<double> shares(worths.size());  // each patch's chance of being sampled
  std::ranges::transform(worths, shares.begin(), [&](double worth) {
    return (blank_share + worth / (worth + ample_worth * mean)) / 2;
  });
  // Scales the chances until they sum to `count`, with none over 1.
  while (std::abs(std::reduce(shares.begin(), shares.end()) - count) > 0.1) {
    double wanted = count, open = 0;
    for (const double share : shares) share < 1 ? open += share : wanted -= 1;
    for (double& share : shares) share = share < 1 ? std::min(share * wanted / open, 1.0) : 1;
  }
  double run = 0.5;
  for (std::size_t i = 0, first = 0; i < worths.size(); ++i) {
    run += shares[i];
    const bool is_last = std::ssize(chosen.areas) + 1 == count;
    if (is_last ? i + 1 < worths.size() : run < 1) continue;
    chosen.areas.push_back(all[std::max_element(&worths[first], &worths[i] + 1) - worths.data()]);
    chosen.stands_for.push_back(static_cast<double>(i + 1 - first));
    first = i + 1;
    run -= 1;
  }
}

}  // namespace

Overlap::Overlap(const FramePair& pair, const Transform& transform, int level, Sampling sampling,
                 Photometry photometry)
    : pair_(pair), level_(level) {
  pair.control.check();
  const double scale = transform.scale_at(centre_of(pair.shared_by(transform)));
  if (!(scale > 0)) return;
  moving_level_ = std::clamp(level - static_cast<int>(std::lround(std::log2(scale))), 0, level + 8);
  patches_ = {pair.fixed.parts(level), pair.moving.parts(moving_level_), {}, photometry};
  const Transform forth = transform.between_levels(moving_level_, level), warp = forth.inverse();
  const auto [shared, area] = covered_part(patches_.fixed.bounds(), {patches_.moving.bounds(), forth});
  if (shared.empty()) return;

  const int side = area < small_overlap_area ? sampling.side / 2 : sampling.side;
  std::vector<Rect> all = cut_evenly(shared, side);
  const auto moving_weight = [&](const Rect& patch) {
    return warp.depth_at(centre_of(patch)) > 0 ? patches_.moving.weight(pixel_at(warp(centre_of(patch)))) : 0;
  };
  // Drops the patches that miss the moving frame, in parallel, since a large frame has tens of thousands.
  constexpr int run = 1024;
  const auto count = static_cast<int>(all.size());
  parallel_for(divide_up(count, run), [&](int i) {
    for (Rect& patch : std::span(all).subspan(std::size_t{run} * i, std::min(run, count - run * i)))
      if (moving_weight(patch) == 0 && intersection(warp.bounds_of(patch), patches_.moving.bounds()).empty())
        patch = {};
  });
  std::erase_if(all, std::mem_fn(&Rect::empty));
  if (std::ssize(all) <= sampling.most_patches) {
    patches_.areas = all;
    return;
  }
  const Raster coarse = pair.fixed.level(level + 2);
  std::vector<double> worths(all.size());
  parallel_for(static_cast<int>(all.size()),
               [&](int i) { worths[i] = moving_weight(all[i]) * cornerness(coarse, all[i]); });
  choose_by_worth(all, worths, sampling.most_patches, patches_);
}

Refined Overlap::refine(const Transform& start, Aim aim, bool search) const {
  const bool final = aim == Aim::final;
  Refinement refinement{pair_.model, Parsimony{std::ldexp(pair_.negligible, -level_), final},
                        final ? final_step : steering_step};
  if (search)
    refinement.search = [this](std::span<const Rect> areas, const Transform& warp) {
      return search_patches(pair_.correlator.context(), pair_.control, patches_, areas,
                            [&](const Rect&) { return warp; });
    };
  Refined refined = registration::refine(patches_, start.between_levels(moving_level_, level_), refinement);
  refined.transform = refined.transform.between_levels(-moving_level_, -level_);
  for (std::optional<double>* length : {&refined.error, &refined.richest_error, &refined.misfit})
    if (*length) *length = std::ldexp(**length, level_);
  return refined;
}

Verification Overlap::verify(const Transform& transform, MotionModel model) const {
  Verification verification =
      registration::verify(patches_, transform.between_levels(moving_level_, level_), model.size());
  for (Rect& match : verification.matches) match = Transform().between_levels(level_, 0).bounds_of(match);
  return verification;
}

}  // namespace correlate::registration
