#include "correlate/fft_pass.h"

#include <map>
#include <sstream>

#include "correlate/error_model.h"
#include "correlate/tables.h"
#include "correlate/transforms.h"
#include "correlation_signatures.h"

namespace correlate {
namespace {

using records::ROW_GROUP;

struct Tile {
  Rect placements;
  Statistics scene;
};

Gauge::Use gauge_use(const Comparison& comparison) {
  return comparison.measure == Measure::raw ? Gauge::Use::uncentred : Gauge::Use::centred;
}

// Scores tiles that share a recipe.
class Pass {
 public:
  Pass(const Job& job, const Tiling& tiling, Precision precision, Cover cover, std::span<const Tile> tiles,
       device::Schedule& schedule)
      : job_(job),
        context_(job.context),
        comparison_(job.comparison),
        tiling_(tiling),
        precision_(precision),
        tiles_(tiles),
        recipe_(comparison_, cover, tiling.split),
        pieces_(cut(job.pattern_used, tiling.piece)),
        pattern_gauge_(comparison_, *comparison_.pattern, comparison_.pattern->survey().whole(),
                       gauge_use(comparison_)),
        scoring_(scoring_record(comparison_, job.map.placements.moved(0, -job.map.first_row))),
        products_(planes_of(tiling.product_plane, recipe_.workload.products)),
        scene_planes_(planes_of(tiling.scene_plane, recipe_.workload.scene_planes)),
        pattern_planes_(planes_of(tiling.pattern_plane, recipe_.workload.pattern_planes)),
        pattern_slot_(keeps_pattern_planes(recipe_.workload, job_.fft.limits(precision))
                          ? Slot::pattern_planes
                          : Slot::planes),
        band_rows_(
            scoring_band_rows(tiling, std::min(tiling.batch, tile_count()), job_.fft.limits(precision))),
        scene_tables_(context_, precision, scene_planes_, comparison_.channels, recipe_.scene.tables,
                      recipe_.workload.scene_tables, tiling.piece.height > 2 * band_rows_),
        pattern_tables_(context_, precision, pattern_planes_, comparison_.channels, recipe_.pattern.tables,
                        recipe_.workload.pattern_tables, true),
        schedule_(schedule),
        transforms_(context_, job.fft, precision, tiling, job.control, schedule_) {
    scoring_.opaque = recipe_.scene.opaque && recipe_.pattern.opaque ? 1 : 0;
    if (comparison_.formula() == Measure::normalized || comparison_.edges) {
      const Rect valid =
          map_placements(Extent::valid, comparison_.scene->layer().size, comparison_.pattern->layer().size);
      if (recipe_.scene.opaque && !tiling.split && !valid.empty()) interior_ = valid;
      if (scoring_.opaque != 0) scoring_.opaque_inside = to_box(valid);
      scoring_.interior = to_box(interior_);
    }
    bound_errors(comparison_, tiling, static_cast<int>(pieces_.size()), pattern_gauge_, precision,
                 context_.device(), recipe_, scoring_);
  }

  // `whole_band`: its tiles are all of the band's, in rows.
  void schedule(bool whole_band) {
    begin();
    const std::string pattern = tiling_.split ? "" : pattern_name();
    const bool transformed = recipe_.workload.products > 0;
    if (transformed && !tiling_.split && job_.fft.held_pattern != pattern) prepare_pattern(0);
    const std::string scene = scene_name(), sums = sums_name(scene);
    const bool scene_held = !scene.empty() && job_.fft.held_scene == scene,
               sums_held = std::exchange(job_.fft.held_sums, sums) == sums && !sums.empty() && scene_held;
    if (!sums_held) schedule_.emplace_back(device::Clear{context_[Slot::peaks], peak_bytes()});
    for (int first = 0; first < tile_count();) {
      const int count = batch_from(first);
      if (scene_held)
        transforms_.correlate_again(recipe_, products_, sums_held ? 1 : products_.slots, first, count);
      if (transformed && !scene_held) correlate(first, count);
      score(first, count);
      first += count;
      const int top = tiles_[0].placements.y;
      if (whole_band && job_.scored_rows)
        job_.scored_rows(
            (first < tile_count() ? tiles_[first].placements.y : tiles_.back().placements.bottom()) - top,
            schedule_);
    }
    if (transformed) std::tie(job_.fft.held_pattern, job_.fft.held_scene) = std::tie(pattern, scene);
  }

  void run(Span span, std::vector<ScoredTile>& scored) {
    std::vector<records::Summary> summaries(tiles_.size() * summaries_per_tile());
    schedule_.emplace_back(device::download_to(summaries, context_[Slot::summaries]));
    context_.run(schedule_, job_.control, span);
    for (std::size_t i = 0; i < tiles_.size(); ++i) {
      const records::Summary* own = &summaries[i * summaries_per_tile()];
      scored.push_back(
          {tiles_[i].placements, {own, own + divide_up(tiles_[i].placements.height, ROW_GROUP)}});
    }
  }

 private:
  [[nodiscard]] int tile_count() const { return static_cast<int>(tiles_.size()); }
  [[nodiscard]] std::size_t summaries_per_tile() const { return products_.height / ROW_GROUP; }
  [[nodiscard]] std::size_t peak_bytes() const {
    return sizeof(float) * tiles_.size() * std::max(products_.slots, 1);
  }
  [[nodiscard]] int table_room() const { return scene_tables_.room() + pattern_tables_.room(); }
  // Slot::windows holds the scene's windows for each piece in turn, and then the pieces' own.
  [[nodiscard]] int scene_window_index(int tile, int piece) const { return piece * tile_count() + tile; }
  [[nodiscard]] int pattern_window_index(int piece) const {
    return scene_window_index(piece, static_cast<int>(pieces_.size()));
  }
  [[nodiscard]] records::Window pattern_window(const Rect& piece) const {
    return pattern_gauge_.window({piece.x, piece.y}, piece);
  }

  // The plane skips whole vectors of the zeros before the scene.
  [[nodiscard]] records::Window scene_window(const Gauge& gauge, const Rect& covered) const {
    const auto offset = [](int origin, int transform, int plane) {
      return std::clamp(-origin / ROW_GROUP * ROW_GROUP, 0, transform - plane);
    };
    const int x = offset(covered.x, tiling_.transform.width, tiling_.scene_plane.width);
    const int y = offset(covered.y, tiling_.transform.height, tiling_.scene_plane.height);
    records::Window window = gauge.window({covered.x + x, covered.y + y}, covered);
    window.offset_x = x;
    window.offset_y = y;
    return window;
  }

  // Reserves the buffers and schedules the upload of the records.
  void begin() {
    std::vector<records::Tile> tile_records;
    std::vector<records::Window> windows((tiles_.size() + 1) * pieces_.size());
    for (int i = 0; i < tile_count(); ++i) {
      const Gauge gauge(comparison_, *comparison_.scene, tiles_[i].scene, gauge_use(comparison_));
      tile_records.push_back(tile_record(comparison_, tiles_[i].placements, gauge, pattern_gauge_));
      for (int piece = 0; piece < std::ssize(pieces_); ++piece)
        windows[scene_window_index(i, piece)] =
            scene_window(gauge, covered_by(pieces_[piece], tiles_[i].placements));
    }
    for (int piece = 0; piece < std::ssize(pieces_); ++piece)
      windows[pattern_window_index(piece)] = pattern_window(pieces_[piece]);

    Tiling own = tiling_;
    own.batch = std::min(own.batch, tile_count());
    const TileMemory memory = tile_memory(own, recipe_.workload, job_.fft.limits(precision_));
    const std::set<device::BufferName> fresh = context_.reserve(
        {{Slot::planes, memory.planes},
         {Slot::scene_spectra, memory.scene_spectra},
         {Slot::product_spectra, memory.product_spectra},
         {Slot::products, memory.products},
         {Slot::scene_tables, memory.scene_tables},
         {Slot::pattern_planes, memory.pattern_planes},
         {Slot::pattern_spectra, memory.pattern_spectra},
         {Slot::pattern_tables, memory.pattern_tables},
         {Slot::scratch,
          std::max(transforms_.scratch_bytes(), sizeof(double) * table_room() * context_.lane_workers())},
         {Slot::windows, windows.size() * sizeof(records::Window)},
         {Slot::tiles, tile_records.size() * sizeof(records::Tile)},
         {Slot::recipe, sizeof recipe_.sums},
         {Slot::peaks, peak_bytes()},
         {Slot::summaries, tiles_.size() * summaries_per_tile() * sizeof(records::Summary)}});
    for (const Slot slot : {Slot::pattern_planes, Slot::pattern_spectra, Slot::pattern_tables})
      if (fresh.contains(slot)) job_.fft.held_pattern.clear();
    if (fresh.contains(Slot::scene_spectra)) job_.fft.held_scene.clear();
    if (fresh.contains(Slot::products) || fresh.contains(Slot::peaks)) job_.fft.held_sums.clear();
    schedule_.emplace_back(device::upload_of(context_[Slot::windows], std::move(windows)));
    schedule_.emplace_back(device::upload_of(context_[Slot::tiles], std::move(tile_records)));
    schedule_.emplace_back(device::upload_of(context_[Slot::recipe], std::vector{recipe_.sums}));
  }

  // Everything that the pattern's spectra and tables depend on.
  [[nodiscard]] std::string pattern_name() const {
    std::ostringstream name;
    const Rect& used = job_.pattern_used;
    name << comparison_.pattern->identity() << ' ' << recipe_.pattern.slots << ' ' << recipe_.pattern.tables;
    for (const int number :
         {static_cast<int>(comparison_.formula()), comparison_.channels, static_cast<int>(precision_), used.x,
          used.y, used.width, used.height, tiling_.transform.width, tiling_.transform.height,
          recipe_.workload.pattern_spectra, recipe_.workload.pattern_tables,
          transforms_.deferred_rows(recipe_)})
      name << ' ' << number;
    // The filter is fitted to both layers.
    if (comparison_.whitening) name << ' ' << comparison_.scene->identity();
    return name.str();
  }

  // Everything that the scene's spectra depend on; empty if they do not outlast the pass, or are not all
  // that the next one needs.
  [[nodiscard]] std::string scene_name() const {
    if (tiling_.split || comparison_.whitening || !recipe_.workload.keeps_scene ||
        recipe_.workload.scene_tables > 0 || batch_from(0) < tile_count())
      return {};
    std::ostringstream name;
    name << comparison_.scene->identity() << ' ' << recipe_.scene.slots;
    if (comparison_.edges)
      name << ' ' << comparison_.edges->channels << ' ' << std::hexfloat << comparison_.edges->scene_gain;
    for (const int number :
         {static_cast<int>(comparison_.formula()), comparison_.channels, static_cast<int>(precision_),
          tiling_.transform.width, tiling_.transform.height, recipe_.workload.scene_spectra})
      name << ' ' << number;
    for (const Tile& tile : tiles_) {
      const Rect covered = covered_by(job_.pattern_used, tile.placements);
      name << ' ' << covered.x << ' ' << covered.y << ' ' << covered.width << ' ' << covered.height;
    }
    return name.str();
  }

  // On a scene with weights, some of the products depend on the pattern's values too.
  [[nodiscard]] std::string sums_name(const std::string& scene) const {
    const bool lasting = !scene.empty() && recipe_.scene.opaque && comparison_.weights_identity != 0;
    return lasting ? scene + ' ' + std::to_string(comparison_.weights_identity) : "";
  }

  void prepare_pattern(int piece) {
    const int window = pattern_window_index(piece);
    job_.pattern.load(
        comparison_, pieces_[piece], window, 1,
        {precision_, recipe_.pattern.opaque, recipe_.pattern.slots, true, pattern_slot_, pattern_planes_},
        job_.control, schedule_);
    transforms_.prepare_pattern(recipe_, pattern_slot_, pattern_planes_, window);
    pattern_tables_.make(pattern_slot_, 1, Slot::pattern_tables, job_.control, schedule_);
  }

  [[nodiscard]] int batch_from(int first) const {
    int count = 1;
    Rect placements = tiles_[first].placements;
    for (; count < tiling_.batch && first + count < tile_count(); ++count) {
      placements = enclosure(placements, tiles_[first + count].placements);
      if (!job_.scene.can_hold(comparison_.needed_for(covered_by(job_.pattern_used, placements)))) break;
    }
    return count;
  }

  void correlate(int first, int count) {
    Rect placements;
    for (const Tile& tile : tiles_.subspan(first, count)) placements = enclosure(placements, tile.placements);
    bool accumulate = false;
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      const Rect covered =
          intersection(covered_by(pieces_[piece], placements), comparison_.scene->layer().rect());
      if (covered.empty()) continue;
      if (tiling_.split) prepare_pattern(piece);
      const int window = scene_window_index(first, piece);
      job_.scene.load(
          comparison_, covered, window, count,
          {precision_, recipe_.scene.opaque, recipe_.scene.slots, true, Slot::planes, scene_planes_},
          job_.control, schedule_);
      transforms_.correlate(recipe_, scene_planes_, window, products_, first, count,
                            std::exchange(accumulate, true));
      scene_tables_.make(Slot::planes, count, Slot::scene_tables, job_.control, schedule_);
    }
  }

  void score(int first, int count) {
    double all = 0, inside = 0;
    for (const Tile& tile : tiles_.subspan(first, count)) {
      all += static_cast<double>(tile.placements.area());
      inside += static_cast<double>(intersection(tile.placements, interior_).area());
    }
    const auto add = [&](auto kernel, double cost, int variant) {
      const int units = count * divide_up(products_.height, band_rows_);
      auto grid = context_.grid(context_.kernel(kernel, precision_, job_.control),
                                products_.width > 512 ? reducing_group : 128, units, 100 + cost / units);
      grid.variant = variant;
      schedule_.emplace_back(
          grid.with(scoring_, context_[Slot::recipe], context_[Slot::tiles], context_[Slot::windows], first,
                    band_rows_, context_[Slot::products], products_, context_[Slot::peaks],
                    context_[Slot::planes], context_[Slot::scene_tables], scene_tables_.record(),
                    context_[pattern_slot_], context_[Slot::pattern_tables], pattern_tables_.record(),
                    pattern_window(pieces_[0]), context_[Slot::scratch], table_room(), job_.map.buffer,
                    context_[Slot::summaries], summary_room(grid)));
    };
    const bool products = comparison_.formula() == Measure::raw && scoring_.opaque != 0;
    const double inside_cost = comparison_.edges ? inside / 2 : inside * (1 + comparison_.channels);
    const double outside_cost = (all - inside) * (products ? 0.5 : 4.0 + 2 * comparison_.channels);
    const int variant = 2 * scoring_.measure + (products ? 1 : 0);
    if (context_.device().lanes) return add(kernels::score, inside_cost + outside_cost, variant);
    if (!interior_.empty()) add(kernels::score_inside, inside_cost, variant);
    if (interior_.empty() || inside < all) add(kernels::score, outside_cost + 0.2 * inside, variant);
  }

  const Job& job_;
  device::Context& context_;
  const Comparison& comparison_;
  const Tiling& tiling_;
  Precision precision_;
  std::span<const Tile> tiles_;
  Recipe recipe_;
  std::vector<Rect> pieces_;
  Rect interior_;
  Gauge pattern_gauge_;
  records::Scoring scoring_;
  records::Planes products_, scene_planes_, pattern_planes_;
  Slot pattern_slot_;
  int band_rows_;
  Tables scene_tables_, pattern_tables_;
  device::Schedule& schedule_;
  Transforms transforms_;
};

double effort(Cover cover) {
  return cover == Cover::empty ? 0.3 : cover == Cover::opaque ? 1 : 2.5;
}

std::map<Cover, std::vector<Tile>> tiles_by_cover(const Job& job, std::span<const Rect> regions, Size step) {
  std::map<Cover, std::vector<Tile>> by_cover;
  for (const Rect& region : regions) {
    for (const Rect& placements : cut(region, step)) {
      const Statistics scene = job.comparison.scene->survey().around(
          job.comparison.needed_for(covered_by(job.pattern_used, placements)));
      const Cover cover = scene.count == 0 ? Cover::empty : scene.opaque ? Cover::opaque : Cover::weighted;
      by_cover[cover].push_back({placements, scene});
    }
  }
  return by_cover;
}

}  // namespace

Tiling plan_fft(FftCache& fft, const Comparison& comparison, const Rect& pattern_used,
                std::span<const Rect> regions, Precision precision, bool one_batch) {
  return fft.plan({{regions.begin(), regions.end()},
                   comparison.scene->layer().size,
                   pattern_used,
                   heaviest_workload(comparison, false),
                   heaviest_workload(comparison, true),
                   fft.limits(precision),
                   one_batch});
}

std::vector<ScoredTile> score_by_fft(const Job& job, std::span<const Rect> regions, const Tiling& tiling,
                                     Precision precision, Span span) {
  const auto by_cover = tiles_by_cover(job, regions, tiling.step);
  double total = 0, done = 0;
  for (const auto& [cover, tiles] : by_cover) total += effort(cover) * static_cast<double>(tiles.size());
  std::vector<ScoredTile> scored;
  for (const auto& [cover, tiles] : by_cover) {
    const double next = done + effort(cover) * static_cast<double>(tiles.size());
    device::Schedule schedule;
    Pass pass(job, tiling, precision, cover, tiles, schedule);
    pass.schedule(by_cover.size() == 1);
    pass.run(span.part(done / total, next / total), scored);
    done = next;
  }
  return scored;
}

void schedule_by_fft(const Job& job, const Tiling& tiling, device::Schedule& schedule) {
  for (const auto& [cover, tiles] : tiles_by_cover(job, {&job.map.placements, 1}, tiling.step))
    Pass(job, tiling, Precision::fast, cover, tiles, schedule).schedule(false);
}

}  // namespace correlate
