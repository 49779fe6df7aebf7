#include "filters/align/align_painter.h"

#include "filters/align/overlay.h"
#include "filters/align/placement_list.h"
#include "image/filters.h"
#include "jobs/align_wording.h"
#include "jobs/move.h"
#include "jobs/text.h"
#include "resample/resample.h"

namespace correlate::gimp {
namespace {

class AlignPainter {
 public:
  AlignPainter(const AlignStage& stage, const AlignProgress& progress, const Look& look,
               const Control& control)
      : stage_(stage),
        inputs_(*stage.inputs),
        progress_(progress),
        look_(look),
        control_(control),
        stack_(inputs_.options.arrangement == align::Arrangement::stack),
        chosen_(look.row >= 0 && look.row < count() && look.row != inputs_.reference ? look.row : -1) {
    for (int index = 0; index < count(); ++index) {
      const bool moves = progress.placements[index] && why_skipped(index) == nullptr;
      warps_.push_back(moves ? progress.placements[index]->warp : Warp());
      if (moves || index == inputs_.reference)
        moves_.push_back({index, inputs_.layers[index].bounds, warps_.back()});
    }
  }

  [[nodiscard]] Preview paint() const {
    const Transform view = look_.view.value_or(Sketch::fitting(subject(), look_.room));
    std::vector<Overlaid> layers;
    for (int index = 0; index < count(); ++index) {
      const bool shown = chosen_ < 0 || !stack_ || index == chosen_ || index == inputs_.reference;
      if (!shown || !progress_.thumbnails[index]) continue;
      const bool magenta = chosen_ < 0 ? (index - inputs_.reference) % 2 != 0 : index == chosen_;
      if (const std::optional<Raster> picture = seen(index, view))
        layers.push_back({*picture, magenta, gain_of(index)});
    }
    Sketch sketch(look_.room);
    paint_overlay(sketch, look_.room, layers, inputs_.image.linear);
    const Rect now = inputs_.image.canvas();
    if (const Rect canvas = look_.before ? now : fitted_canvas(now, moves_, inputs_.canvas); !canvas.empty())
      sketch.dim_outside(intersection(view.bounds_of(canvas), look_.room));

    Preview preview{sketch, "", false, view, subject()};
    if (!list_placements(inputs_, progress_.placements, std::bind_front(&AlignPainter::why_skipped, this),
                         chosen_, true, preview))
      (preview.caption += ' ') += _("Green and magenta fringes show where they differ.");
    return preview;
  }

 private:
  [[nodiscard]] int count() const { return static_cast<int>(inputs_.layers.size()); }

  [[nodiscard]] const char* why_skipped(int index) const {
    const std::optional<align::Placement>& placement = progress_.placements[index];
    if (stage_.obstacles[index] != nullptr) return stage_.obstacles[index];
    return placement && placement->failure ? describe(*placement->failure, inputs_.options) : nullptr;
  }

  // The same before and after, so that one can go to and fro.
  [[nodiscard]] Rect subject() const {
    Rect all;
    // A layer that is stretched towards the horizon must not shrink all the others to a dot.
    for (int index = 0; index < count(); ++index) {
      const Rect& own = inputs_.layers[index].bounds;
      const Transform& pose = warps_[index].nearest_homography();
      const Rect near = pose.similarity_over(own).bounds_of(own);
      all = enclosure(all, intersection(pose.bounds_of(own),
                                        near.grown(std::min(std::max(near.width, near.height), 1 << 16))));
    }
    return all;
  }

  // Night skies and microscopes' 12 bits would be all black, and a bracket all one colour.
  [[nodiscard]] double gain_of(int index) const {
    const double own = progress_.thumbnails[index]->mean;
    const double usual =
        progress_.thumbnails[inputs_.reference] ? progress_.thumbnails[inputs_.reference]->mean : own;
    const double evening = stack_ && own > 0 && usual > 0 ? usual / own : 1;
    return evening * std::clamp((inputs_.image.linear ? 0.03 : 0.2) / (usual + 1e-9), 1.0, 256.0);
  }

  // From its thumbnail, or if that is too coarse, from as much of the layer as is in sight.
  [[nodiscard]] std::optional<Raster> seen(int index, const Transform& view) const {
    const Rect& place = inputs_.layers[index].bounds;
    const Warp warp = (look_.before ? Warp() : warps_[index]).moved(-spot_of({place.x, place.y}), 0);
    const Rect own{0, 0, place.width, place.height};
    const Transform pose = view.after(warp.nearest_homography()), to_canvas = view.inverse();
    const double reach = warp.deviation();
    const Rect area =
        intersection(pose.bounds_of(own).grown(static_cast<int>(reach * view.scale())), look_.room);
    const double scale = pose.scale_at(centre_of(own));
    if (area.empty() || !(scale > 0)) return std::nullopt;

    const int wanted = std::max(std::ilogb(1.5 / scale), 0);
    int level = progress_.thumbnails[index]->level;
    Raster picture = progress_.thumbnails[index]->picture;
    if (level > (look_.view ? wanted : wanted + 1)) {
      level = wanted;
      const Rect sight = warp.nearest_homography().inverse().bounds_of(
          to_canvas.bounds_of(area).grown(static_cast<int>(reach) + 1));
      const Rect small = at_level(intersection(sight.grown(4 << level), own), level);
      const Rect part = intersection(Transform().between_levels(level, 0).bounds_of(small), own);
      if (part.empty()) return std::nullopt;
      const PreparedLayer pixels(
          Errands::await(stage_.errands->post([inputs = stage_.inputs, index, control = control_,
                                               part = part.moved(place.x, place.y)] {
            return inputs->read(index, part, [&](double) { control.check(); });
          }),
                         control_));
      picture = read_raster(pixels, pixels.layer().rect(), 1, level).moved(small.x, small.y);
    }
    for (; level < wanted; ++level) picture = halved(picture);
    return remapped(
        picture,
        [&, shrink = std::ldexp(1.0, -level)](Spot spot) { return warp.backward(to_canvas(spot)) * shrink; },
        area);
  }

  const AlignStage& stage_;
  const AlignInputs& inputs_;
  const AlignProgress& progress_;
  const Look& look_;
  const Control& control_;
  bool stack_;
  int chosen_;
  std::vector<Warp> warps_;
  std::vector<Move> moves_;
};

}  // namespace

Thumbnail::Thumbnail(const Layer& layer, std::size_t most_pixels)
    : level(level_within(layer.rect(), most_pixels)),
      picture(read_raster(PreparedLayer(layer), layer.rect(), 1, level)) {
  const Rect& all = picture.bounds();
  for (int y = all.y; y < all.bottom(); ++y)
    for (int x = all.x; x < all.right(); ++x)
      mean += picture.weight({x, y}) * std::clamp(*picture.at(0, x, y), 0.0F, 1.0F);
  mean /= picture.total_weight() + 1e-9;
}

Preview paint_alignment(const AlignStage& stage, const AlignProgress& progress, const Look& look,
                        const Control& control) {
  return AlignPainter(stage, progress, look, control).paint();
}

}  // namespace correlate::gimp
