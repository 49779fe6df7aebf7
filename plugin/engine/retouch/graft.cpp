#include "retouch/graft.h"

#include "blend/membrane.h"
#include "image/morphology.h"
#include "image/packing.h"
#include "retouch/graft_seam.h"
#include "retouch/placing.h"

namespace correlate::retouch {
namespace {

// The most cells on which colours are matched; on which the light is, before the changes are known and
// afterwards; and on which a seam is cut, for a trial and in the end.
constexpr std::size_t colour_cells = 60'000, broad_offset_cells = 100, offset_cells = 4000,
                      trial_cells = 15'000, graft_cells = 100'000;
// A less plain warp must leave at most this share of the seam's cost.
constexpr double better_seam = 0.9;
// As a share of the range of values: differences are never taken to be usually smaller.
constexpr float least_usual_difference = 0.004F;

// Both pictures, reduced, with the source in the target's colours.
struct Overview {
  explicit Overview(const Pairing& pairing)
      : level(std::max(level_within(pairing.overlap(), colour_cells), pairing.source_pixel() > 1.2 ? 2 : 0)) {
    const Raster target = pairing.target_in(pairing.overlap(), level),
                 source = pairing.source_in(pairing.overlap(), level);
    const Raster shared = shared_pixels(target, source);
    colours = {source, target, shared};
    colours.apply(source);
    differences = blend::differences(target, source, shared);
    usual =
        std::max(blend::usual_size(differences), least_usual_difference * range_of(grey_of(target))) + 1e-20F;
  }

  [[nodiscard]] Reduced offsets_outside(const Raster& excluded, std::size_t most_cells) const {
    return membrane_outside({differences, level}, excluded, usual, most_cells);
  }

  int level;
  tones::ColourMap colours;
  Raster differences;
  float usual;
};

void add_mask(Graft& graft, const Raster& alpha) {
  if (!alpha.bounds().empty()) graft.mask.add(with_weights(ones(alpha.bounds()), alpha));
}

void take_changes(Graft& graft, const std::optional<Raster>& selection, const Control& control) {
  const Overview overview(graft.pairing);
  const Rect all = graft.bounds();
  graft.recolouring = {overview.colours,
                       overview.offsets_outside(zeros(overview.differences.bounds()), broad_offset_cells)};
  graft.mask = changes_in(graft.pairing, graft.recolouring,
                          selection ? intersection(selection->bounds(), all) : all, control);
  graft.recolouring.offsets =
      overview.offsets_outside(dilated(above(graft.mask_in(all, overview.level)), 1), offset_cells);
  if (!selection || graft.mask.bounds().empty()) return;
  const Raster found = graft.mask_in(graft.mask.bounds());
  graft.mask = Overlay();
  add_mask(graft, combined(std::multiplies(), found, selection->cropped(found.bounds())));
}

Warp on_pixels(const Warp& warp, const Pairing& pairing) {
  const std::optional<Transform> exact =
      warp.snapped(pairing.source->layer().rect(), align::whole_pixel_tolerance);
  return exact ? *exact : warp;
}

// Of the pairing's warp and its `rivals`, the one with the least visible seam wins.
void take_selection(Graft& graft, const Raster& selection, std::span<const Warp> rivals,
                    const Control& control) {
  const Overview overview(graft.pairing);
  const auto seam_of = [&](const Warp& warp, std::size_t cells) {
    return GraftSeam({graft.pairing.target, graft.pairing.source, warp}, overview.colours, selection,
                     overview.usual, cells, control);
  };
  double least = rivals.empty() ? 0 : seam_of(graft.pairing.warp, trial_cells).cost();
  for (const Warp& warp : rivals)
    if (const double cost = seam_of(warp, trial_cells).cost(); cost < better_seam * least)
      std::tie(graft.pairing.warp, least) = std::pair(on_pixels(warp, graft.pairing), cost);
  const GraftSeam seam = seam_of(graft.pairing.warp, graft_cells);
  graft.recolouring = {overview.colours, seam.offsets()};
  add_mask(graft, seam.mask(graft.bounds()));
}

}  // namespace

Raster Graft::mask_in(const Rect& area, int level) const {
  const Raster black = zeros(at_level(area, level));
  mask.lay_on(black, level);
  return black;
}

void Graft::render(device::Context& context, const Rect& area, const Encoding& encoding, const BandSink& sink,
                   const Control& control) const {
  const Layer &source = pairing.source->layer(), &target = pairing.target->layer();
  const int components = target.colours() + 1;
  const Interpolation interpolation =
      pairing.warp.snapped(source.rect(), 0) ? Interpolation::nearest : Interpolation::lanczos;
  std::vector<std::byte> packed;
  const auto recolour = [&](const Rect& band, const std::byte* samples) {
    const PreparedLayer warped({band.size(),
                                source.colours() + 1,
                                {{std::shared_ptr<const std::byte>(), samples}, source.pixels.type},
                                {},
                                {}});
    const std::size_t row_bytes = sample_size(target.pixels.type) * components * band.width;
    packed.resize(row_bytes * band.height);
    parallel_rows(warped.layer().rect(), [&](const Rect& part) {
      // A few rows at a time stay in the cache.
      for (const Rect& rows : cut(part, {part.width, 8})) {
        const Raster picture = read_raster(warped, rows, target.colours()).moved(band.x, band.y);
        recolouring.apply(picture);
        pack(picture, components, target.pixels.type, packed.data() + rows.y * row_bytes);
      }
    });
    sink(band, packed.data());
  };
  warp_layer(context, source, {pairing.warp, area, interpolation, encoding}, recolour, control);
}

std::optional<Graft> plan_graft(Correlator& correlator, const Pairing& as_they_lie,
                                const std::optional<Raster>& selection, const GraftOptions& options,
                                const Control& control) {
  using align::Motion;
  const bool is_automatic = options.motion == Motion::automatic;
  const std::optional<Warp> warp =
      options.motion
          ? place_whole(correlator, as_they_lie, selection,
                        is_automatic && options.finds_changes ? Motion::flexible : *options.motion, control)
          : as_they_lie.warp;
  if (!warp) return std::nullopt;
  control.tell(Phase::correlating, 0.5);
  Graft graft{{as_they_lie.target, as_they_lie.source, on_pixels(*warp, as_they_lie)}};
  if (intersection(graft.bounds(), selection ? selection->bounds() : graft.bounds()).empty())
    return std::nullopt;
  if (options.finds_changes)
    take_changes(graft, selection, control);
  else
    take_selection(
        graft, selection.value(),
        is_automatic ? local_placings(correlator, graft.pairing, *selection, control) : std::vector<Warp>(),
        control);
  // The mask is found in matched colours either way.
  if (!options.matches_colours) graft.recolouring = {};
  return graft;
}

}  // namespace correlate::retouch
