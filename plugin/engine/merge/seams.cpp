// Pieces that lie side by side, in one picture that holds the highlights and the shadows of each.

#include "core/quantile.h"
#include "image/filters.h"
#include "merge/patchwork.h"

namespace correlate::merge {
namespace {

// The most cells of the canvas, or of many frames, for each. Only those in overlaps take time.
constexpr std::size_t seam_cells = 200'000, cells_per_piece = 8000;
// For each cell: the cost at a piece's corner, where lenses are worst and blending has no room, and where it
// is clipped.
constexpr float corner_cost = 0.01F, clipped_cost = 0.1F;
// Automatic exposure differs by up to so many stops in an overlap. Pieces that differ by more are a bracket,
// and for each further stop, clipping costs the second number more, and black, which is mostly noise, the
// third.
constexpr float usual_stops = 2, bracket_clipped_cost = 0.7F, bracket_dark_cost = 0.05F;
// A value from which on a cell is not dark at all.
constexpr float dark_value = 0.2F;
// A tone over the first is burnt out. One under the second is lost in the shadows, if it was darkened by the
// third, which is a stop.
constexpr float burnt_tone = 1.03F, lost_tone = 0.25F, much_darker = 0.73F;
// The share of the picture that may be lost in these ways.
constexpr double tolerated_loss = 0.005;
// A piece's exposure holds for about this share of its radius.
constexpr double exposure_reach = 0.6;

// For each colour, the logarithm of the exposure, beside the reference's, that the pieces around each cell
// were taken with.
Raster exposures_around(const Patchwork& patchwork, const Plan& plan) {
  constexpr int levels = 3;
  const Raster coarse(at_level(patchwork.canvas, levels).grown(1), 3, false);
  for_each_pixel(coarse.bounds(), [&](Point at) {
    std::array<double, 3> sums{};
    double total = 1e-300;
    for (int index = 0; index < plan.stack.count(); ++index) {
      const Frame& frame = plan.stack.frames[index];
      const Spot offset =
          frame.warp.backward((spot_of(at) + Spot(0.5, 0.5)) * std::ldexp(1.0, plan.level + levels)) -
          centre_of(frame.rect());
      const double weight = std::exp(-std::norm(offset / (exposure_reach * radius_of(frame.rect()))) / 2);
      if (std::isnan(weight)) continue;
      for (int c = 0; c < 3; ++c)
        sums.at(c) += weight * (patchwork.model.exposures[index].at(c) -
                                patchwork.model.exposures[plan.stack.reference].at(c));
      total += weight;
    }
    for (int c = 0; c < 3; ++c) *coarse.at(c, at.x, at.y) = static_cast<float>(sums.at(c) / total);
  });
  return enlarged(coarse, patchwork.canvas, levels);
}

// The picture has the reference's exposure if that loses nothing. Otherwise it follows the pieces' own as far
// as it must, and the highlights are rolled off.
void expose_for_all(Patchwork& patchwork, Plan& plan) {
  struct Cell {
    float own, matched, around;  // the lightest tone in its piece and with the reference's exposure
  };
  const Raster around = exposures_around(patchwork, plan);
  std::vector<Cell> cells;
  patchwork.for_each_cell([&, turn = 0](int owner, Point at) mutable {
    if (turn++ % 5 != 0) return;
    Cell cell{0, 0, *around.at(1, at.x, at.y)};
    for (int c = 0; c < plan.stack.colours; ++c) {
      cell.own = std::max(cell.own, *patchwork.thumbnails.small[owner].at(c, at.x, at.y));
      cell.matched = std::max(cell.matched, patchwork.tones[owner].at(c, at));
    }
    if (plan.response.clipping(cell.own) < 0.9F)
      cells.push_back({plan.response.tone_of(cell.own), cell.matched, cell.around});
  });
  const float white = plan.response.ceiling();
  const auto loses_much = [&](float share) {
    return static_cast<double>(std::ranges::count_if(cells, [&](const Cell& cell) {
             const float tone = cell.matched * std::exp(share * cell.around);
             return (white == 1 && tone > burnt_tone) || (tone < lost_tone && tone < much_darker * cell.own);
           })) > tolerated_loss * static_cast<double>(cells.size());
  };
  float share = 0;
  while (share < 0.95F && loses_much(share)) share += 0.1F;
  if (share == 0) return;
  std::vector<float> tones;
  tones.reserve(cells.size());
  for (const Cell& cell : cells) tones.push_back(cell.matched * std::exp(share * cell.around));
  const float peak = white == 1 ? std::max(quantile(tones, 998, 1000) * burnt_tone, 1.0F) : 1;
  // Sun and shade differ in colour too, and one white balance for both would tint the other.
  update(
      around, [&](float& own, float green) { own = std::exp(own - (1 - share) * green) / peak; },
      extended(around.plane(1), around.bounds()));
  patchwork.expose(around);
  patchwork.render([peak, shoulder = tones::Shoulder(peak, 1)](float tone) { return shoulder(tone * peak); });
}

void cut_pieces(Patchwork& patchwork, const Plan& plan, const Control& control) {
  const std::vector<Raster>& pictures = patchwork.thumbnails.small;
  const auto stops_of = [&](int index) {
    return patchwork.model.exposures[index][1] * static_cast<float>(tones::tone_gamma / std::numbers::ln2);
  };
  std::vector<std::pair<float, float>> ranges(patchwork.canvas.area(), {HUGE_VALF, -HUGE_VALF});
  for (int index = 0; index < plan.stack.count(); ++index)
    for_each_pixel(pictures[index].bounds(), [&, stops = stops_of(index)](Point at) {
      auto& [darkest, lightest] = ranges[patchwork.canvas.index_of(at.x, at.y)];
      if (pictures[index].weight(at) > 0)
        std::tie(darkest, lightest) = std::pair(std::min(darkest, stops), std::max(lightest, stops));
    });
  const int colours = plan.stack.colours;
  patchwork.cut(
      [&](int index, Point at) {
        const auto [darkest, lightest] = ranges[patchwork.canvas.index_of(at.x, at.y)];
        const float stops = stops_of(index),
                    darkness =
                        std::clamp(1 - *pictures[index].at(colours / 2, at.x, at.y) / dark_value, 0.0F, 1.0F);
        float cost = corner_cost *
                         static_cast<float>(std::norm(patchwork.thumbnails.place_in(index, at, plan.level))) +
                     bracket_dark_cost * darkness * std::max(lightest - stops - usual_stops, 0.0F);
        for (int c = 0; c < colours; ++c)
          if (patchwork.tones[index].deviation_at(c, at) == 0)
            cost += (clipped_cost + bracket_clipped_cost * std::max(stops - darkest - usual_stops, 0.0F)) /
                    static_cast<float>(colours);
        return cost;
      },
      control);
}

}  // namespace

void plan_seams(Plan& plan, const Pacing& pacing) {
  Patchwork patchwork(plan, std::max(seam_cells, cells_per_piece * plan.frames.size()), true,
                      pacing.part(0, 0.5));
  cut_pieces(patchwork, plan, pacing.control);
  if (!patchwork.model.exact) expose_for_all(patchwork, plan);
  patchwork.join(pacing.part(0.8, 1));
}

}  // namespace correlate::merge
