#include "correlate/correlator.h"

#include <cfloat>
#include <cmath>
#include <utility>

#include "correlate/direct_pass.h"
#include "correlate/fft_pass.h"

namespace correlate {
namespace {

// The size of the bands in which a map is delivered: whole tiles, and whole rows of tiles if they fit.
Size band_size(const device::Context& context, const Rect& placements, Size step, int margin) {
  std::size_t room = context.largest_share() / sizeof(float);
  // Scores that are used at once should still be in a CPU's cache.
  if (margin > 0 && context.device().lanes)
    room = std::min(room,
                    std::max(2 * mebibyte, Size{round_up(placements.width, step.width), step.height}.area()));
  if (placements.area() <= room) return placements.size();
  const auto tiles = static_cast<int>(std::clamp<std::size_t>(room / step.area(), 1, 1U << 24U));
  const int across = divide_up(placements.width, step.width);
  return {tiles >= across ? placements.width : std::max(tiles * step.width - 2 * margin, 1),
          std::max(std::max(tiles / across, 1) * step.height - 2 * margin, 1)};
}

// The scored strips of a map, and the rule for which of them to compute again.
class Ledger {
 public:
  explicit Ledger(Measure measure) : measure_(measure) {}

  // Keeps the tiles' trustworthy strips, and returns the doubtful rows of each tile.
  std::vector<ScoredTile> settle(const std::vector<ScoredTile>& tiles) {
    for (const ScoredTile& tile : tiles)
      for (const records::Summary& summary : tile.summaries)
        if (summary.low <= summary.high)
          magnitude_ = std::max(magnitude_, std::max(summary.high, -summary.low) - summary.doubt);
    const float allowed = measure_ == Measure::raw ? 1e-5F * magnitude_ : 0;
    const auto doubtful = [&](const records::Summary& summary) { return summary.doubt > allowed; };

    std::vector<ScoredTile> open;
    for (const ScoredTile& tile : tiles) {
      const auto& all = tile.summaries;
      const auto first = std::ranges::find_if(all, doubtful);
      const auto end = std::find_if(all.rbegin(), std::make_reverse_iterator(first), doubtful).base();
      keep(tile, 0, first - all.begin());
      keep(tile, end - all.begin(), all.size());
      if (first != end)
        open.push_back(
            {enclosure(tile.strip(first - all.begin()), tile.strip(end - all.begin() - 1)), {first, end}});
    }
    return open;
  }

  void keep(const std::vector<ScoredTile>& tiles) {
    for (const ScoredTile& tile : tiles) keep(tile, 0, tile.summaries.size());
  }

  std::vector<Strip> take_strips() { return std::exchange(strips_, {}); }

 private:
  void keep(const ScoredTile& tile, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i)
      if (const records::Summary& summary = tile.summaries[i]; summary.low <= summary.high)
        strips_.push_back({tile.strip(i), summary.low, summary.high, std::min(summary.reach, FLT_MAX)});
  }

  Measure measure_;
  float magnitude_ = 0;  // the map's largest is at least this
  std::vector<Strip> strips_;
};

std::vector<Rect> regions_of(const std::vector<ScoredTile>& tiles, std::size_t& area) {
  std::vector<Rect> regions;
  for (const ScoredTile& tile : tiles) {
    regions.push_back(tile.placements);
    area += tile.placements.area();
  }
  return regions;
}

// Floats serve nearly every tile. One that they cannot is transformed again in wide precision, and one that
// still fails, beside a pixel of 1e30 say, is summed directly for as long as `allowance` lasts.
void score_to_accuracy(Job job, const Rect& band, Span span, MapSink& sink, Ledger& ledger, double& allowance,
                       Account& account) {
  std::vector<ScoredTile> open =
      ledger.settle(score_by_fft(job, {&band, 1}, account.tiling, Precision::fast, span));
  if (open.empty()) return;
  sink.withdraw_early_rows();
  job.scored_rows = nullptr;
  const Span pause = span.part(1, 1);
  const std::vector<Rect> regions = regions_of(open, account.precise_placements);
  const Tiling tiling = plan_fft(job.fft, job.comparison, job.pattern_used, regions, Precision::precise);
  open = ledger.settle(score_by_fft(job, regions, tiling, Precision::precise, pause));

  std::vector<ScoredTile> affordable, left;
  for (ScoredTile& tile : open) {
    const double cost = direct_cost(job.comparison, tile.placements);
    const bool summed = cost <= allowance && !job.comparison.whitening;
    if (summed) allowance -= cost;
    (summed ? affordable : left).push_back(std::move(tile));
  }
  ledger.keep(left);
  ledger.keep(score_directly(job, regions_of(affordable, account.direct_placements), pause));
}

}  // namespace

Correlator::Correlator(device::Device device, const device::Cache& cache, const Control& control)
    : context_(std::move(device), cache, control), fft_(context_), scene_(context_), pattern_(context_) {}

Account Correlator::correlate(const Comparison& comparison, Method method, const Rect& placements,
                              MapSink& sink, const Control& control, Span span) {
  if (method == Method::direct && comparison.measure >= Measure::phase) throw Error(Fault::needs_fft);
  if (placements.empty()) return {};
  try {
    return stream(comparison, method, placements, sink, control, span);
  } catch (...) {
    forget_unfinished();
    throw;
  }
}

void Correlator::correlate_each(std::span<const Comparison> comparisons, const Rect& placements, int stacked,
                                const MapReader& read, const Control& control, Span span) try {
  std::vector<Plan> plans;
  for (const Comparison& comparison : comparisons)
    plans.push_back(plan(comparison, Method::repeated, placements, control));
  band_.reserve(context_.backend(), MapBuffer{{}, placements}.below(stacked).scores_above() * sizeof(float));
  device::Schedule schedule;
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    const MapBuffer map = MapBuffer{band_.buffer(), placements}.below(static_cast<int>(i) % stacked);
    hold_layers(comparisons[i]);
    schedule_by_fft({context_, fft_, comparisons[i], scene_, pattern_, plans[i].pattern_used, map, control},
                    plans[i].tiling, schedule);
    read(i, map, schedule);
  }
  context_.run(schedule, control, span);
} catch (...) {
  forget_unfinished();
  throw;
}

Correlator::Plan Correlator::plan(const Comparison& comparison, Method method, const Rect& placements,
                                  const Control& control) {
  Plan plan{pattern_in_reach(comparison.pattern->layer().size, comparison.scene->layer().rect(), placements)};
  const bool direct = method == Method::direct;
  if (!direct)
    plan.tiling = plan_fft(fft_, comparison, plan.pattern_used, {&placements, 1}, Precision::fast,
                           method == Method::repeated);
  if (before_map)
    before_map(comparison, direct ? std::nullopt : std::optional(plan.tiling.transform), control);
  return plan;
}

void Correlator::hold_layers(const Comparison& comparison) {
  scene_.hold(comparison.scene, pattern_);
  pattern_.hold(comparison.pattern, scene_);
}

// After a failure, nothing on the device can be trusted, since steps that were scheduled may never have run.
void Correlator::forget_unfinished() {
  release_layers();
  fft_.held_pattern = fft_.held_scene = fft_.held_sums = "";
}

Account Correlator::stream(const Comparison& comparison, Method method, const Rect& placements, MapSink& sink,
                           const Control& control, Span span) {
  const auto [pattern_used, tiling] = plan(comparison, method, placements, control);
  Account account{tiling};
  const bool direct = method == Method::direct;
  hold_layers(comparison);
  const auto effort = [&](const Rect& band) {
    return direct ? direct_cost(comparison, band) : static_cast<double>(band.area());
  };

  Ledger ledger(comparison.measure);
  double allowance = 4e9 + 20 * account.tiling.cost, done = 0;
  const double total = effort(placements);
  const Size step = direct ? Size{256, 256} : account.tiling.step;
  for (const Rect& delivered : cut(placements, band_size(context_, placements, step, sink.margin()))) {
    const Span own = span.part(done / total, (done + effort(delivered)) / total);
    done += effort(delivered);
    const Rect band = intersection(delivered.grown(sink.margin()), placements);
    const MapBuffer map = sink.open(context_, band, band_);
    const Job job{context_,
                  fft_,
                  comparison,
                  scene_,
                  pattern_,
                  pattern_used,
                  map,
                  control,
                  [&](int rows, device::Schedule& schedule) { sink.take_early(map, rows, schedule); }};
    if (direct) {
      ledger.keep(score_directly(job, {&band, 1}, own));
      account.direct_placements += band.area();
    } else if (method != Method::automatic) {
      ledger.keep(score_by_fft(job, {&band, 1}, account.tiling, Precision::fast, own));
    } else {
      score_to_accuracy(job, band, own, sink, ledger, allowance, account);
    }
    device::Schedule delivery;
    sink.close(job.map, delivered, ledger.take_strips(), delivery);
    context_.run(delivery, control, own.part(1, 1));
  }
  return account;
}

Account Correlator::fill(const Comparison& comparison, Method method, const Rect& computed, ScoreMap& map,
                         const Control& control) {
  HostMapSink sink(map, computed);
  return correlate(comparison, method, computed, sink, control);
}

void Correlator::release_layers() {
  scene_.invalidate();
  pattern_.invalidate();
}

void Correlator::release_buffers() {
  band_.release();
  context_.release_buffers();
}

bool Correlator::shrink() {
  band_.release();
  release_layers();
  return context_.shrink();
}

}  // namespace correlate
