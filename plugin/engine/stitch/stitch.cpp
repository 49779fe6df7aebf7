#include "stitch/stitch.h"

#include "align/mosaic.h"
#include "core/quantile.h"
#include "stitch/bundle.h"
#include "stitch/correction.h"
#include "stitch/first_cameras.h"
#include "stitch/levelling.h"
#include "stitch/links.h"
#include "stitch/overlaps.h"
#include "tones/matches.h"

namespace correlate::stitch {
namespace {

// The most pixels of a frame at the last level at which it is measured, and at the first. Patches are located
// to a small part of a pixel, so larger frames would take longer and gain nothing.
constexpr std::size_t finest_pixels = 1'600'000, coarsest_pixels = 100'000;
// In halves of the diagonal. Through a longer lens, turning looks just like moving along a plane.
constexpr double longest_telling_focal = 25;
// The layers are of a plane if cameras leave this many times the residual that a homography for each pair
// does, and so many pixels more.
constexpr double plane_ratio = 3, plane_pixels = 0.3;
// In pixels. Frames that fit this well are not bent.
constexpr double negligible_misfit = 0.3;

bool is_of_a_plane(const Rig& rig, std::span<const Overlap> overlaps) {
  std::vector<double> by_cameras, by_homographies;
  for (const Overlap& overlap : overlaps) {
    by_cameras.push_back(median_residual(rig, overlap));
    const Point middle = pixel_at(overlap.points[overlap.points.size() / 2].moving);
    const Transform start =
        linearized(Transfer(rig, overlap.moving, overlap.fixed), Rect{middle.x, middle.y, 1, 1}.grown(8))
            .value_or(Transform());
    const Transform fitted = robust_fit(overlap.points, start, models::perspective).transform;
    std::vector<double> residuals;
    residuals.reserve(overlap.points.size());
    for (const Correspondence& one : overlap.points) residuals.push_back(std::abs(one.residual(fitted)));
    by_homographies.push_back(quantile(residuals, 1, 2));
  }
  return rig.lens[Rig::log_focal] > std::log(longest_telling_focal) ||
         quantile(by_cameras, 1, 2) > plane_ratio * quantile(by_homographies, 1, 2) + plane_pixels;
}

class Stitching {
 public:
  // The alignment has the layers halved `level` times.
  Stitching(align::Alignment& alignment, const align::PairSearch& search, int level)
      : alignment_(alignment), links_(alignment, search), level_(level) {
    for (const Rect& piece : search.pieces()) rig_.frames.push_back({piece});
  }

  bool shows_perspective() { return links_.show_perspective(); }
  [[nodiscard]] bool suits_plane() const { return overlaps_.empty() || is_of_a_plane(rig_, overlaps_); }

  void find_cameras(std::optional<double> field_of_view) {
    links_.connect({0.2, 0.4});
    int& reference = alignment_.layers.reference;
    if (alignment_.options.chooses_reference) reference = links_.search.in_largest_group();
    if (field_of_view) {
      const Rect& own = rig_.frames[reference].bounds;
      rig_.lens[Rig::log_focal] = std::log(std::max(own.width, own.height) / 2.0 /
                                           std::tan(*field_of_view * degree / 2) / radius_of(own));
      rig_.focal_is_known = true;
    }
    place();
    if (!overlaps_.empty() && links_.close_loops(rig_)) place();
  }

  Stitched finish(const align::Layers& layers, const Onlooker& onlooker) {
    if (onlooker.on_first_cameras && !overlaps_.empty()) onlooker.on_first_cameras(levelled(layers));
    std::vector<double> misfits(rig_.count());
    const int coarsest = level_within(rig_.frames[alignment_.layers.reference].bounds, coarsest_pixels);
    for (int level = coarsest; level >= 0 && !overlaps_.empty(); --level) {
      const Span span = Span{0.45, 1}.part(1 - (level + 1.0) / (coarsest + 1), 1 - level / (coarsest + 1.0));
      misfits = refine(level, span);
    }
    const Panorama panorama = levelled(layers);
    alignment_.layers.reference = panorama.reference;
    std::vector<align::Placement> placements(rig_.count());
    for (int index = 0; index < rig_.count(); ++index)
      placements[index] = rig_.frames[index].placed
                              ? align::Placement{.failure = std::nullopt,
                                                 .motion = align::Motion::flexible,
                                                 .score = score(index),
                                                 .misfit = std::ldexp(misfits[index], level_)}
                              : align::Placement{links_.search.failure_of(index)};
    return {alignment_.completed(placements), panorama};
  }

 private:
  Panorama levelled(const align::Layers& layers) {
    level_horizon(rig_, alignment_.frames);
    Panorama panorama{std::vector<std::optional<Shot>>(rig_.count())};
    const double pixel = std::ldexp(1.0, level_);
    for (int index = 0; index < rig_.count(); ++index) {
      if (!rig_.frames[index].placed) continue;
      const Raster small =
          alignment_.frames[index].level(level_within(rig_.frames[index].bounds, coarsest_pixels));
      panorama.shots[index] = {layers.places[index].size(),
                               rig_.corrected(index).after(Transform::scaling(1 / pixel)), rig_.camera(index),
                               pixel, tones::mean_value(small)};
    }
    panorama.centre(alignment_.options.chooses_reference ? std::nullopt
                                                         : std::optional(alignment_.layers.reference));
    return panorama;
  }

  void place() {
    const std::vector<align::Edge>& edges = links_.search.edges();
    while (of_edges_.size() < edges.size()) {
      of_edges_.push_back(measure_edge(alignment_, edges[of_edges_.size()]));
      alignment_.tell(0.4);
    }
    overlaps_ = place_cameras(rig_, alignment_.layers.reference, edges, of_edges_);
  }

  // Returns the frames' misfits.
  std::vector<double> refine(int level, Span span) {
    const double pixel = std::ldexp(1.0, level);
    std::vector<Overlap> found = measure_overlaps(alignment_, rig_, level, span);
    // Where frames are blurred or plain, only the coarser levels know anything.
    std::set<std::pair<int, int>> measured;
    for (const Overlap& overlap : found) measured.insert(std::minmax(overlap.fixed, overlap.moving));
    std::ranges::copy_if(overlaps_, std::back_inserter(found), [&](const Overlap& overlap) {
      return !measured.contains(std::minmax(overlap.fixed, overlap.moving));
    });
    overlaps_ = std::move(found);
    adjust_bundle(rig_, overlaps_, Outliers::among_overlaps);
    Rig plain = rig_;
    for (Rig::Frame& frame : plain.frames) frame.correction = nullptr;
    if (std::ranges::max(misfits_of(plain, overlaps_, pixel)) < negligible_misfit * pixel) {
      rig_ = plain;
    } else {
      fit_corrections(rig_, overlaps_, pixel);
    }
    return misfits_of(rig_, overlaps_, pixel);
  }

  // Against the frame with which it shares the most points.
  double score(int index) {
    const auto shared = [&](const Overlap& one) {
      return one.fixed == index || one.moving == index ? one.points.size() : 0;
    };
    return alignment_.options.scored && !overlaps_.empty()
               ? score_of(alignment_, rig_, *std::ranges::max_element(overlaps_, {}, shared))
               : 0;
  }

  align::Alignment& alignment_;
  Links links_;
  int level_;
  Rig rig_;
  std::vector<Overlap> of_edges_, overlaps_;
};

// In grey, unless they stay as they are.
align::Layers reduced_layers(const align::Layers& layers, int level, const Control& control) {
  if (level == 0) return layers;
  align::Layers reduced{{}, layers.reference, {}, {}, {}};
  for (const Rect& place : layers.places)
    reduced.places.push_back(at_level({0, 0, place.width, place.height}, level));
  reduced.read = [&layers, level, &control](int index) {
    const PreparedLayer whole(layers.read(index), control);
    return read_raster(whole, whole.layer().rect(), 1, level).prepared()->layer();
  };
  return reduced;
}

}  // namespace

Stitched stitch_layers(Correlator& correlator, const align::Layers& layers, const align::Options& flat,
                       const Options& options, const Control& control, const Onlooker& onlooker) {
  if (options.model == Model::plane)
    return {align_layers(correlator, layers, flat, control, onlooker.on_placed)};
  const int level = level_within(std::ranges::max(layers.places, {}, &Rect::area), finest_pixels);
  const align::Layers reduced = reduced_layers(layers, level, control);
  align::Alignment alignment(correlator, reduced, flat, control);
  if (!flat.chooses_reference && alignment.frames.blank(layers.reference))
    throw Error(Fault::blank_reference);
  const align::PairSearch search(alignment, {0, 0.2});
  Stitching stitching(alignment, search, level);
  const bool asked = options.model == Model::cameras || options.field_of_view,
             turns = asked || stitching.shows_perspective();
  if (turns) stitching.find_cameras(options.field_of_view);
  if (asked || !stitching.suits_plane()) return stitching.finish(layers, onlooker);

  alignment.on_placed = onlooker.on_placed;
  const std::vector<align::Placement> on_plane =
      level == 0 ? alignment.completed(align_ranked(alignment, search))
                 : align_layers(correlator, layers, flat, control, onlooker.on_placed);
  if (std::ranges::count(on_plane, align::Plane::fails, &align::Placement::plane) == 0) return {on_plane};
  if (!turns) stitching.find_cameras(std::nullopt);
  return stitching.finish(layers, onlooker);
}

}  // namespace correlate::stitch
