#include "correlate/direct_pass.h"

#include "correlate/gauge.h"
#include "correlate/transforms.h"
#include "correlation_signatures.h"

namespace correlate {
namespace {

using records::DIRECT_ROWS;
using records::ROW_GROUP;

// The register-tiled kernel serves only this case.
bool products_only(const Comparison& comparison) {
  return comparison.measure == Measure::raw && comparison.scene->survey().whole().opaque &&
         comparison.pattern->survey().whole().opaque;
}

double pair_cost(const Comparison& comparison) {
  return (products_only(comparison) ? 0.08 : 0.9) * comparison.channels;
}

std::size_t bytes_of(const records::Planes& planes) {
  return Size{planes.pitch, planes.height}.area() * planes.slots * sizeof(double);
}

// Tiles of placements and pieces of the pattern, as large as memory allows.
struct Layout {
  Layout(const Job& job, const Rect& region) {
    const Comparison& comparison = job.comparison;
    const bool products = products_only(comparison);
    const int slots = comparison.channels + (products ? 0 : 1);
    const int partial_sums = job.context.device().lanes ? 1 : 4;
    const int sum_slots = products                                    ? partial_sums
                          : comparison.measure == Measure::normalized ? records::ANCHORED_TOTAL
                                                                      : 3;
    for (int side = 2048;; side /= 2) {
      tile = {std::min(side, region.width), std::min(side, region.height)};
      piece = {std::min(side / 2, job.pattern_used.width), std::min(side / 2, job.pattern_used.height)};
      sums = planes_of({round_up(tile.width, ROW_GROUP), round_up(tile.height, DIRECT_ROWS)}, sum_slots);
      pattern = planes_of({round_up(piece.width, ROW_GROUP), round_up(piece.height, DIRECT_ROWS)}, slots);
      scene = planes_of({sums.width + pattern.width, sums.height + pattern.height}, slots);
      if (side == DIRECT_ROWS ||
          (bytes_of(sums) + bytes_of(pattern) + bytes_of(scene) <= job.context.budget.buffers &&
           std::max(bytes_of(sums), bytes_of(scene)) <= job.context.device().largest_buffer))
        break;
    }
    parts = products ? partial_sums : 1;
  }

  int parts = 1;  // work-items that share a placement's chunk
  Size tile, piece;
  records::Planes sums{}, pattern{}, scene{};
};

class TileSums {
 public:
  TileSums(const Job& job, const Layout& layout, const Rect& placements)
      : job_(job),
        context_(job.context),
        comparison_(job.comparison),
        layout_(layout),
        placements_(placements),
        scene_statistics_(comparison_.scene->survey().around(
            comparison_.needed_for(covered_by(job.pattern_used, placements)))),
        scene_gauge_(comparison_, *comparison_.scene, scene_statistics_, Gauge::Use::direct),
        pattern_gauge_(comparison_, *comparison_.pattern, comparison_.pattern->survey().whole(),
                       Gauge::Use::direct),
        tile_(tile_record(comparison_, placements, scene_gauge_, pattern_gauge_)) {}

  ScoredTile run(Span span) {
    ScoredTile scored{placements_, std::vector<records::Summary>(divide_up(placements_.height, ROW_GROUP))};
    job_.fft.held_pattern = job_.fft.held_sums = "";
    context_.reserve({{Slot::planes, bytes_of(layout_.scene)},
                      {Slot::pattern_spectra, bytes_of(layout_.pattern)},
                      {Slot::products, bytes_of(layout_.sums)},
                      {Slot::windows, 2 * sizeof(records::Window)},
                      {Slot::summaries, scored.summaries.size() * sizeof(records::Summary)}});
    schedule_.emplace_back(device::Clear{context_[Slot::products], bytes_of(layout_.sums)});
    for (const Rect& piece : cut(job_.pattern_used, layout_.piece)) add_piece(piece);

    const auto grid = context_.grid(context_.kernel(kernels::direct_score, Precision::precise, job_.control),
                                    reducing_group, static_cast<int>(scored.summaries.size()),
                                    5.0 * ROW_GROUP * placements_.width);
    records::Scoring scoring = scoring_record(comparison_, job_.map.placements);
    scoring.opaque = products_only(comparison_) ? 1 : 0;
    schedule_.emplace_back(grid.with(scoring, tile_, context_[Slot::products], layout_.sums, job_.map.buffer,
                                     context_[Slot::summaries], summary_room(grid)));
    schedule_.emplace_back(device::download_to(scored.summaries, context_[Slot::summaries]));
    context_.run(schedule_, job_.control, span);
    return scored;
  }

 private:
  void add_piece(const Rect& piece) {
    const Rect covered = covered_by(piece, placements_);
    if (comparison_.scene->survey().around(comparison_.needed_for(covered)).count == 0) return;
    schedule_.emplace_back(device::upload_of(context_[Slot::windows],
                                             std::vector{scene_gauge_.window({covered.x, covered.y}, covered),
                                                         pattern_gauge_.window({piece.x, piece.y}, piece)}));
    const unsigned slots = products_only(comparison_)
                               ? no_slots
                               : with_digit(no_slots, records::PLANE_WEIGHT, comparison_.channels);
    job_.scene.load(comparison_, covered, 0, 1,
                    {Precision::precise, scene_statistics_.opaque, slots, false, Slot::planes, layout_.scene},
                    job_.control, schedule_);
    job_.pattern.load(comparison_, piece, 1, 1,
                      {Precision::precise, comparison_.pattern->survey().whole().opaque, slots, false,
                       Slot::pattern_spectra, layout_.pattern},
                      job_.control, schedule_);
    // A chunk is the least that a work-item does, so it bounds how short a slice can be.
    const int chunk_pixels = products_only(comparison_) ? 4096 : 2048;
    const int width = std::min(piece.width, chunk_pixels / DIRECT_ROWS);
    for (const Rect& chunk :
         cut(piece, {width, chunk_pixels / width / DIRECT_ROWS * DIRECT_ROWS * layout_.parts}))
      add_chunk(piece, chunk);
  }

  void add_chunk(const Rect& piece, const Rect& chunk) {
    const Size scene = comparison_.scene->layer().size;
    const Rect meeting = map_placements(Extent::full, scene, chunk.size()).moved(-chunk.x, -chunk.y);
    const Rect live = intersection(meeting, placements_).moved(-placements_.x, -placements_.y);
    if (live.empty()) return;
    const Rect area =
        enclosure(live, {live.x / ROW_GROUP * ROW_GROUP, live.y / DIRECT_ROWS * DIRECT_ROWS, 1, 1});

    const auto add = [&](auto signature, int rows, const auto&... more) {
      constexpr int wanted_group = 64;
      const auto kernel = context_.kernel(signature, Precision::precise, job_.control);
      const Size unit{context_.device().lanes ? ROW_GROUP : kernel.group_size(wanted_group), rows};
      auto grid = context_.grid(
          kernel, wanted_group,
          divide_up(area.width, unit.width) * divide_up(area.height, unit.height) * layout_.parts,
          pair_cost(comparison_) * static_cast<double>(unit.area()) *
              (static_cast<double>(chunk.area()) / layout_.parts + 16));
      grid.variant = static_cast<int>(comparison_.formula());
      schedule_.emplace_back(grid.with(context_[Slot::planes], layout_.scene, context_[Slot::pattern_spectra],
                                       layout_.pattern, comparison_.channels,
                                       to_box(chunk.moved(-piece.x, -piece.y)), to_box(area),
                                       context_[Slot::products], layout_.sums, more...));
    };
    if (products_only(comparison_)) return add(kernels::direct_products, DIRECT_ROWS);
    add(kernels::direct_sums, 1, tile_, static_cast<int>(comparison_.formula()));
  }

  const Job& job_;
  device::Context& context_;
  const Comparison& comparison_;
  const Layout& layout_;
  Rect placements_;
  Statistics scene_statistics_;
  Gauge scene_gauge_, pattern_gauge_;
  records::Tile tile_;
  device::Schedule schedule_;
};

}  // namespace

double direct_cost(const Comparison& comparison, const Rect& placements) {
  constexpr double placement_cost = 15;
  return pair_cost(comparison) *
             meeting_pairs(comparison.pattern->layer().size, comparison.scene->layer().size, placements) +
         placement_cost * static_cast<double>(placements.area());
}

std::vector<ScoredTile> score_directly(const Job& job, std::span<const Rect> regions, Span span) {
  double total = 0, done = 0;
  for (const Rect& region : regions) total += direct_cost(job.comparison, region);
  std::vector<ScoredTile> scored;
  for (const Rect& region : regions) {
    const Layout layout(job, region);
    for (const Rect& placements : cut(region, layout.tile)) {
      const double next = done + direct_cost(job.comparison, placements);
      scored.push_back(TileSums(job, layout, placements).run(span.part(done / total, next / total)));
      done = next;
    }
  }
  return scored;
}

}  // namespace correlate
