// The scene without what passes through it: each place from a frame that shows what the most others do.

#include "image/filters.h"
#include "merge/patchwork.h"

namespace correlate::merge {
namespace {

// The most cells of the canvas.
constexpr std::size_t clean_cells = 100'000;
// For each cell: the cost of a frame that no other agrees with, where some others do agree.
constexpr float outvoted_cost = 0.6F;
// That cost falls by a factor of e over so many cells around, so that a seam clears soft edges and shadows.
constexpr double margin_cells = 2;
// A slow passer-by may agree with themselves, so the ground is also taken to go on as it is where this share
// of the frames agree.
constexpr float sure_share = 0.65F;
// This is the cost of a tone that is at least the second number away from that. It falls as more frames
// agree.
constexpr float unlike_cost = 0.4F, unlike_tone = 0.2F;
// The reference is not resampled, so it wins a tie.
constexpr float other_frame_cost = 0.002F;
// In squared standard deviations: with this disagreement, a frame gives half a vote.
constexpr float half_vote = 8;
// More frames would not change the majority.
constexpr int most_voters = 12;

// For each cell of a frame, how many others agree with it.
Raster votes_for(int index, const Patchwork& patchwork) {
  const std::vector<Raster>& pictures = patchwork.thumbnails.small;
  const int count = static_cast<int>(pictures.size()), voters = std::min(count - 1, most_voters);
  const Raster votes = zeros(pictures[index].bounds());
  for (int voter = 0; voter < voters; ++voter) {
    const int other = (index + 1 + voter * (count - 1) / voters) % count;
    const Rect shared = intersection(votes.bounds(), pictures[other].bounds());
    for_each_row(shared, [&](int y) {
      for_each_pixel({shared.x, y, shared.width, 1}, [&](Point at) {
        if (pictures[index].weight(at) == 0 || pictures[other].weight(at) == 0) return;
        const float ratio = patchwork.tones[index].disagreement(patchwork.tones[other], at) / half_vote;
        *votes.at(0, at.x, at.y) += 1 / (1 + ratio * ratio);
      });
    });
  }
  return votes;
}

}  // namespace

void plan_clean(Plan& plan, const Pacing& pacing) {
  Patchwork patchwork(plan, clean_cells, false, pacing.part(0, 0.5));
  const int colours = plan.stack.colours, count = plan.stack.count();
  std::vector<Raster> votes;
  const Raster most_votes = zeros(patchwork.canvas), winners = zeros(patchwork.canvas, colours);
  for (int index = 0; index < count; ++index) {
    pacing.at(0.5 + 0.1 * index / count);
    const Raster& own = votes.emplace_back(votes_for(index, patchwork));
    for_each_pixel(own.bounds(), [&](Point at) {
      if (*own.at(0, at.x, at.y) <= *most_votes.at(0, at.x, at.y)) return;
      *most_votes.at(0, at.x, at.y) = *own.at(0, at.x, at.y);
      for (int c = 0; c < colours; ++c) *winners.at(c, at.x, at.y) = patchwork.tones[index].at(c, at);
    });
  }
  const float sure = sure_share * static_cast<float>(std::min(count - 1, most_voters));
  const Raster ground = filled_in(with_weights(
      winners, combined([&](float most) { return std::clamp(4 * (most - sure), 0.0F, 1.0F); }, most_votes)));
  std::vector<Raster> costs;
  for (int index = 0; const Raster& own : votes) {
    const Raster outvoted =
        combined([](float most, float got) { return std::pow((most - got) / (most + 1), 2.0F); },
                 most_votes.cropped(own.bounds()), own);
    const Raster& cost = costs.emplace_back(own.bounds().empty() ? own : spread(outvoted, margin_cells));
    for_each_pixel(own.bounds(), [&](Point at) {
      float unlike = 0;
      for (int c = 0; c < colours; ++c)
        unlike = std::max(unlike, std::abs(patchwork.tones[index].at(c, at) - *ground.at(c, at.x, at.y)));
      float& value = *cost.at(0, at.x, at.y);
      value = outvoted_cost * value +
              unlike_cost * std::min(unlike / unlike_tone, 1.0F) / (1 + *most_votes.at(0, at.x, at.y) / 2) +
              (index == plan.stack.reference ? 0 : other_frame_cost);
    });
    ++index;
  }
  patchwork.cut([&](int index, Point at) { return *costs[index].at(0, at.x, at.y); }, pacing.control);
  patchwork.join(pacing.part(0.9, 1));
}

}  // namespace correlate::merge
