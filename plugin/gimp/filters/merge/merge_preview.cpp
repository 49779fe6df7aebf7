#include "filters/merge/merge_preview.h"

#include "device/builtin/builtin.h"
#include "filters/align/layer_reader.h"
#include "filters/align/placement_list.h"
#include "filters/merge/merge_inputs.h"
#include "filters/merge/panorama_view.h"
#include "filters/merge/source_map.h"
#include "jobs/merge_wording.h"
#include "jobs/procedures.h"
#include "jobs/text.h"
#include "jobs/tile_collector.h"

namespace correlate::gimp {
namespace {

// Of the reduced result, of all the reduced layers, and of what is merged at full size for one look.
constexpr std::size_t overview_pixels = 1'600'000, reduced_pixels = 12'000'000, close_up_pixels = 8'000'000;

// A panorama's frames lie side by side, so all of them together need no more pixels than the result.
constexpr std::size_t reduced_panorama_pixels = 3'000'000;
// Of a panorama while its cameras are refined.
constexpr std::size_t sketch_pixels = 600'000;

// What outlasts one preview. Only one job runs at a time, and never beside the previewer.
struct KeptForMerge {
  int level = 0;
  std::map<int, Layer> reduced;  // by layer
  std::optional<MergeInputs> measured;
  merge::Arrangement arrangement;
  std::optional<PanoramaView> panorama;  // the last that was finished
};

// A stack and how to merge it, at one size.
struct Scale {
  int level;
  merge::Stack stack;
  Lazy<std::shared_ptr<const merge::Plan>> plan;
};

Layer merged_part(Correlator& correlator, const merge::Plan& plan, const Rect& part, const Control& control) {
  const TileCollector collector(part, plan.stack.colours + 1, plan.result_format().type);
  merge_frames(correlator.context(), plan, {std::bind_front(&TileCollector::add, collector), {}, part},
               control);
  return collector.layer();
}

// With its alpha as weights.
Raster raster_of(const Layer& layer, const Rect& part) {
  return read_raster(PreparedLayer(layer), layer.rect(), layer.colours()).moved(part.x, part.y);
}

struct MergePainter {
  std::shared_ptr<const MergeInputs> inputs;
  Appearance appearance;
  std::vector<std::optional<align::Placement>> placements;
  std::optional<Layout> layout{};  // none while the layers are measured
  std::vector<Scale> scales{};     // the reduced one, and then the full size
  Raster overview{};
  std::optional<PanoramaView> stand_in{};  // until there are scales

  Preview operator()(const Look& look, const Control& control) const {
    Preview preview;
    const auto why_skipped = [&](int index) { return layout ? layout->why_skipped[index] : nullptr; };
    // The other methods take each place from one layer, or leave out what does not fit. The automatic motion
    // has done all that could be advised.
    const merge::Method method = layout ? layout->recipe.method : inputs->wish.method;
    const bool misfit_shows =
        inputs->wish.motion != align::Motion::automatic &&
        (method == merge::Method::median ||
         (!inputs->without_ghosts && (method == merge::Method::exposure || method == merge::Method::hdr ||
                                      method == merge::Method::mean)));
    AlignInputs listed = *inputs;
    listed.reference = layout ? layout->reference : inputs->wish.has_reference ? inputs->reference : -1;
    listed.options.motion = inputs->wish.motion.value_or(align::Motion::automatic);
    const bool warns = list_placements(listed, placements, why_skipped, look.row, misfit_shows, preview);
    if (!inputs->wish.motion && !warns) preview.caption = _("The layers are merged as they lie.");
    if (!layout) return preview;
    for (const int index : layout->members)
      if (layout->projected && index != layout->reference)
        preview.rows[index].result =
            format(_("%.0f° right, %.0f° up"), layout->cameras[index][0], layout->cameras[index][1]);
    if (inputs->wish.method == merge::Method::automatic)
      preview.caption =
          format(_("Goal: %s."),
                 _(find_procedure(merge_name).argument("method").choices[static_cast<int>(method)].label)) +
          ' ' + preview.caption;
    if (inputs->stitches)
      preview.caption = describe(*layout, scales.empty() ? 0 : scales[0].level) + ' ' + preview.caption;
    if (layout->projected && layout->projected->is_cut_off()) (preview.caption += ' ') += cut_off_message();
    preview.subject = layout->stack.canvas();
    const Transform view =
        preview.view.emplace(look.view.value_or(Sketch::fitting(preview.subject, look.room)));
    if (inputs->stitches && layout->projected) preview.turning = turning_of(*layout->projected, view);
    if (stand_in && layout->projected) {
      preview.has_sources = true;
      preview.sketch.emplace(look.room).paint(stand_in->seen_as(*layout->projected, view, look.room), {},
                                              appearance);
      return preview;
    }
    paint(look, view, control, preview);
    return preview;
  }

  void paint(const Look& look, const Transform& view, const Control& control, Preview& preview) const {
    const Rect sight = intersection(view.inverse().bounds_of(look.room).grown(4), preview.subject);
    const bool close_up =
        look.view && std::ldexp(view.scale(), scales[0].level) > 1.1 && sight.area() <= close_up_pixels;
    const Scale& scale = close_up ? scales.back() : scales.front();
    if (!preview.warns && scale.level > 0) (preview.caption += ' ') += _("Zoom in to see the result itself.");
    preview.sketch.emplace(look.room);
    if (!sight.empty())
      preview.sketch->paint(
          picture(scale, at_level(sight, scale.level), look.before ? layout->reference : look.row, control),
          view.between_levels(scale.level, 0), appearance);
    const std::shared_ptr<const merge::Plan> plan = *scale.plan;
    preview.has_sources = has_sources(*plan);
    if (look.sources && preview.has_sources)
      paint_sources(*preview.sketch, look.room, *plan, view.between_levels(scale.level, 0),
                    [&](int frame) { return inputs->layers[layout->members[frame]].name; });
    if (layout->crop)
      preview.sketch->dim_outside(view.between_levels(scales[0].level, 0).bounds_of(*layout->crop));
  }

  // The result, or one of its layers alone.
  [[nodiscard]] Raster picture(const Scale& scale, const Rect& part, int layer,
                               const Control& control) const {
    const auto frame = std::ranges::find(layout->members, layer) - layout->members.begin();
    const bool alone = frame < std::ssize(layout->members);
    if (!alone && &scale == &scales.front()) return overview;
    // The chosen device may be busy with the next preview.
    Correlator processor(builtin::devices().front(), device::Cache({}));
    if (!alone) return raster_of(merged_part(processor, **scale.plan, part, control), part);
    merge::Stack one = scale.stack;
    one.frames = {scale.stack.frames[frame]};
    one.reference = 0;
    return raster_of(merged_part(processor, plan_for(one, {merge::Method::lighten}, control), part, control),
                     part);
  }
};

class MergePreview {
 public:
  MergePreview(std::shared_ptr<const MergeInputs> inputs, Errands& errands, RowsMoved moved,
               std::shared_ptr<KeptForMerge> kept)
      : inputs_(std::move(inputs)),
        errands_(&errands),
        moved_(std::move(moved)),
        kept_(std::move(kept)),
        described_(inputs_->describe()),
        appearance_(Appearance::of(inputs_->layers[0].image)) {
    Rect largest;
    std::size_t all = 0;
    for (const host::Drawable& layer : inputs_->layers) {
      all += layer.bounds.area();
      if (layer.bounds.area() > largest.area()) largest = layer.bounds;
    }
    level_ = level_within(
        largest, std::clamp<std::size_t>(
                     (inputs_->stitches ? reduced_panorama_pixels : reduced_pixels) * largest.area() / all, 4,
                     overview_pixels));
    if (std::exchange(kept_->level, level_) != level_) kept_->reduced.clear();
  }

  void operator()(Correlator& correlator, const Control& control,
                  const std::function<void(PreviewPainter)>& show) const {
    MergePainter painter{inputs_, appearance_,
                         std::vector<std::optional<align::Placement>>(inputs_->layers.size())};
    const auto reader = [inputs = inputs_, errands = errands_, moved = moved_, control](int index,
                                                                                        const Rect& area) {
      const Rect part = area.moved(inputs->layers[index].bounds.x, inputs->layers[index].bounds.y);
      return merge::Excerpt{
          Errands::await(errands->post([=] { return inputs->read(index, part, moved); }), control),
          {area.x, area.y}};
    };
    MergeSource source = inputs_->source(described_, reader);
    // So that light is shown as the layers are.
    source.light_encoding = inputs_->pixels.encoding;
    const auto on_placed = [&](int index, const align::Placement& placement) {
      painter.placements[index] = placement;
      show(painter);
    };
    const auto on_first_cameras = [&](const stitch::Panorama& panorama) {
      show(sketched(painter, source, panorama));
    };
    const merge::Arrangement arrangement = measure(correlator, control, {on_placed, on_first_cameras});
    std::ranges::copy(arrangement.placements, painter.placements.begin());
    Layout& layout = painter.layout.emplace(*inputs_, source, arrangement);
    if (layout.members.size() < 2) fail(too_few_aligned(inputs_->stitches));
    if (layout.projected && kept_->panorama) {
      MergePainter quick = painter;
      quick.stand_in = kept_->panorama;
      show(quick);
    }
    const auto at_scale = [&](int level, const merge::Stack& stack) {
      return Scale{
          level, stack,
          Lazy<std::shared_ptr<const merge::Plan>>([stack, recipe = layout.recipe, stop = control.stop] {
            return std::make_shared<const merge::Plan>(plan_for(stack, recipe, {stop, {}}));
          })};
    };
    const int level = std::max(level_, level_within(layout.stack.canvas(), 4 * overview_pixels));
    const Scale overview = at_scale(level, reduced_stack(layout, level));
    painter.scales = {overview};
    if (level > 0) painter.scales.push_back(at_scale(0, layout.stack));
    const Rect canvas = overview.stack.canvas();
    const Layer whole = merged_part(correlator, **overview.plan, canvas, control);
    painter.overview = raster_of(whole, canvas);
    if (layout.projected && (!kept_->panorama || !layout.projected->is_cut_off()))
      kept_->panorama = {*layout.projected, painter.overview, level};
    if (inputs_->crops) {
      WholeArea area(intersection(at_level(layout.common, level), canvas),
                     {whole.colours(), whole.pixels.type, {}});
      area.add(canvas, whole.pixels.data.get());
      layout.crop = layout.crop_of(area);
    }
    show(painter);
  }

 private:
  // A small panorama from the first cameras.
  MergePainter sketched(MergePainter painter, const MergeSource& source,
                        const stitch::Panorama& panorama) const {
    merge::Arrangement first{merge::Method::seams,
                             {},
                             panorama.reference,
                             {},
                             std::vector<align::Placement>(panorama.shots.size()),
                             panorama};
    for (int index = 0; index < std::ssize(panorama.shots); ++index)
      if (panorama.shots[index]) first.order.push_back(index);
    // What the settings rule out is told once the cameras are known, so that they need not be found again.
    try {
      painter.layout.emplace(*inputs_, source, first);
    } catch (const Refusal&) {
      return painter;
    }
    const Layout& layout = *painter.layout;
    if (!layout.projected) return painter;
    const int level = std::max(level_, level_within(layout.stack.canvas(), sketch_pixels));
    painter.stand_in = {*layout.projected, laid_over(reduced_stack(layout, level)), level};
    return painter;
  }

  const Layer& reduced(int index, const std::function<Layer()>& read) const {
    const int id = inputs_->layers[index].id;
    if (kept_->reduced.contains(id)) return kept_->reduced.at(id);
    const PreparedLayer whole(read());
    return kept_->reduced[id] =
               read_raster(whole, whole.layer().rect(), whole.layer().colours(), level_).prepared()->layer();
  }

  merge::Arrangement measure(Correlator& correlator, const Control& control,
                             const stitch::Onlooker& onlooker) const {
    if (kept_->measured && kept_->measured->measures_as(*inputs_) &&
        aligns_alike(kept_->measured->wish, kept_->arrangement, inputs_->wish)) {
      merge::Arrangement same = kept_->arrangement;
      if (inputs_->wish.method != merge::Method::automatic) same.method = inputs_->wish.method;
      return same;
    }
    kept_->panorama.reset();
    const LayerReader reader(inputs_, *errands_, moved_);
    align::Layers layers = described_;
    layers.read = [&](int index) {
      Layer layer = reader.seen(index, control);
      reduced(index, [&] { return layer; });
      return layer;
    };
    kept_->arrangement = arrange(correlator, layers, inputs_->wish, control, onlooker);
    kept_->measured.emplace(*inputs_);
    return kept_->arrangement;
  }

  [[nodiscard]] merge::Stack reduced_stack(const Layout& layout, int level) const {
    merge::Stack stack = layout.stack;
    stack.size = at_level(stack.canvas(), level).size();
    stack.type = SampleType::f32;
    for (int number = 0; merge::Frame & frame : stack.frames) {
      const Layer layer = reduced(layout.members[number++], [&] { return frame.read(frame.rect()).layer; });
      frame = {layer.size, frame.warp.between_levels(level_, level),
               [layer](const Rect&) { return merge::Excerpt{layer}; }};
    }
    return stack;
  }

  std::shared_ptr<const MergeInputs> inputs_;
  Errands* errands_;
  RowsMoved moved_;
  std::shared_ptr<KeptForMerge> kept_;
  align::Layers described_;
  Appearance appearance_;
  int level_ = 0;
};

}  // namespace

Previewer merge_previewer(const Procedure& procedure, Errands& errands) {
  return [&procedure, &errands, kept = std::make_shared<KeptForMerge>()](
             const Call& call, const RowsMoved& moved) -> PreviewJob {
    return MergePreview(std::make_shared<const MergeInputs>(procedure, call), errands, moved, kept);
  };
}

}  // namespace correlate::gimp
