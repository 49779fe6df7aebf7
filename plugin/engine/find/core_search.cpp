#include "find/core_search.h"

#include "core/parallel.h"
#include "correlation_signatures.h"
#include "find/eigen_templates.h"
#include "register/overlap_score.h"

namespace correlate::find {
namespace {

using records::SECTOR_POSES;

// What the eigen-templates leave out must not hide a copy, nor let a wrong pose pass for the right one. So of
// the pattern's variation it is at most the first share of the score that a copy loses by lying between two
// poses, and the second of what it loses in the likeliest wrong pose. The third is lost in resampling anyway.
constexpr double rough_loss_share = 1, wrong_loss_share = 0.5, least_truncation = 0.001;
// Within a sector, a pose loses this share of its score for each step that it is turned, so that a round
// pattern is found upright.
constexpr double turn_handicap = 0.0005;
// In a rough pose, the whole pattern's rim may lie on surroundings that drown it. So the core's score counts
// too, less this much.
constexpr double core_discount = 0.1;

// The best score of the first core in a pose that Leads would count as another: turned, or moved any way.
double likeliest_wrong_score(const RoundSearch& search) {
  constexpr int ways = 12;
  const Drawing& first = search.drawings[0];
  const auto score_of = [&](const Raster& other, Spot move) {
    return overlap_score(first.searched, other, Transform::translation(move), Measure::normalized).score;
  };
  double best = 0;
  for (const Drawing& other : search.drawings)
    if (std::abs(std::remainder(other.angle - first.angle, 360 * degree)) >
        distinct_steps * search.round.step)
      best = std::max(best, score_of(other.searched, 0));
  for (int way = 0; way < ways; ++way)
    best = std::max(
        best, score_of(first.searched, std::polar(distinct_steps * pose_step, 180 * degree * way / ways)));
  return best;
}

double allowed_truncation(const RoundSearch& search) {
  const double rough_loss = 1 - std::max(kept_score(search.model, search.round, Measure::normalized), 0.5);
  return std::max(
      std::min(rough_loss_share * rough_loss, wrong_loss_share * (1 - likeliest_wrong_score(search))),
      least_truncation);
}

// As best_mixtures takes them. The last sector is filled up with zeros.
std::vector<float> shares_by_sector(const RoundSearch& search, const EigenTemplates& basis, int sectors) {
  const std::size_t count = basis.templates.size(), poses = search.drawings.size(), width = SECTOR_POSES;
  std::vector<float> all(sectors * width * count);
  const auto turn_of = [&](const Drawing& drawing) { return std::abs(drawing.angle) / search.round.step; };
  for (std::size_t pose = 0; pose < poses; ++pose) {
    const std::size_t own = pose % width, first = pose - own;
    const auto sector = std::span(search.drawings).subspan(first, std::min(width, poses - first));
    const double steps = turn_of(sector[own]) - turn_of(std::ranges::min(sector, {}, turn_of));
    for (std::size_t k = 0; k < count; ++k)
      all[first * count + k * width + own] =
          static_cast<float>(basis.shares[pose][k] * (1 - turn_handicap * std::min<double>(steps, width)));
  }
  return all;
}

// Hands the peaks of a sector's map to `leads`, each with the pose that its score's lowest bits name.
class SectorPeaks final : public PeakCollector {
 public:
  SectorPeaks(const RoundSearch& search, Leads& leads) : search_(search), leads_(leads) {}

  [[nodiscard]] double least(double error) const override { return leads_.least(error); }
  void add(std::span<Peak> peaks) override {
    const int first = sector * SECTOR_POSES,
              end = std::min(first + SECTOR_POSES, static_cast<int>(search_.drawings.size()));
    for (int pose = first; pose < end; ++pose) {
      const auto others = std::ranges::partition(peaks, [&](const Peak& peak) {
        return std::cmp_equal(std::bit_cast<unsigned>(peak.score) % SECTOR_POSES, pose - first);
      });
      leads_.begin(search_.drawings[pose].pose, search_.round.level, pose);
      leads_.add({peaks.begin(), others.begin()});
      peaks = others;
    }
  }

  int sector = 0;

 private:
  const RoundSearch& search_;
  Leads& leads_;
};

void add_core_peaks(const RoundSearch& search, Leads& leads, Span span) {
  const EigenTemplates basis(search.searched(), allowed_truncation(search));
  if (basis.templates.empty()) return;
  std::vector<Comparison> comparisons = search.comparisons_of(basis.templates);
  for (Comparison& comparison : comparisons) comparison.weights_identity = comparisons[0].pattern->identity();
  const int count = static_cast<int>(comparisons.size()),
            sectors = divide_up(static_cast<int>(search.drawings.size()), SECTOR_POSES);
  const std::vector<float> shares = shares_by_sector(search, basis, sectors);

  device::Context& context = search.correlator.context();
  device::ReusableBuffer shares_buffer;
  shares_buffer.reserve(context.backend(), shares.size() * sizeof(float));
  SectorPeaks peaks(search, leads);
  PeakSink sink(context, peaks, search.control);
  MapBuffer last;
  const auto mix = [&](std::size_t index, const MapBuffer& map, device::Schedule& schedule) {
    if (index + 1 < comparisons.size()) return;
    last = map;
    const auto area = static_cast<int>(map.below(1).scores_above() - map.scores_above());
    const auto grid = context.grid(context.kernel(kernels::best_mixtures, Precision::fast, search.control),
                                   128, divide_up(area, records::MIXED_RUN),
                                   0.03 * records::MIXED_RUN * static_cast<double>(shares.size()));
    schedule.insert(schedule.end(), {device::upload_of(shares_buffer.buffer(), shares),
                                     grid.with(map.buffer, count, area, shares_buffer.buffer(), sectors,
                                               static_cast<float>(std::max(leads.least(0), 0.0)))});
  };
  const auto total = static_cast<double>(search.placements.area());
  for (double done = 0; const Rect& region : search.regions(count + sectors)) {
    if (leads.saturated()) return;
    const double next = done + static_cast<double>(region.area()) / total;
    search.correlator.correlate_each(comparisons, region, count + sectors, mix, search.control,
                                     span.part(done, next));
    done = next;
    for (peaks.sector = 0; peaks.sector < sectors; ++peaks.sector)
      sink.pick_from(last.below(1 + peaks.sector));
  }
}

}  // namespace

void search_by_core(const RoundSearch& search, std::size_t most, double gain, Leads& leads, Span span) {
  Leads cores(search.model, most);
  cores.needed = leads.needed;
  add_core_peaks(search, cores, span);
  std::vector<Lead> peaks = cores.take(most);
  parallel_for(static_cast<int>(peaks.size()), [&](int index) {
    search.control.check();
    auto& [found, level, number] = peaks[index];
    const Drawing& drawing = search.drawings[number];
    const Point at =
        pixel_at((found.pose.shift() - drawing.pose.shift()) / std::ldexp(1.0, level) + Spot(0.5, 0.5));
    const Raster whole = drawing.whole.moved(at.x, at.y),
                 scene = read_raster(*search.scene, whole.bounds(), whole.channels(), 0, gain);
    found.score =
        std::max(overlap_score(scene, whole, {}, Measure::normalized).score, found.score - core_discount);
  });
  for (const Lead& lead : peaks) {
    if (lead.found.score < leads.least(0)) continue;
    Peak peak{0, 0, 1, static_cast<float>(lead.found.score), 0};
    leads.begin(lead.found.pose, lead.level);
    leads.add({&peak, 1});
  }
}

}  // namespace correlate::find
