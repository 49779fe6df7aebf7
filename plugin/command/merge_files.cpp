#include "command/file_stack.h"
#include "jobs/merge.h"
#include "jobs/merge_wording.h"
#include "jobs/profile_curve.h"
#include "jobs/tile_collector.h"

namespace correlate::command {
namespace {

// Viewers show a full turn all around if it has the properties of Google's Photo Sphere. `kept` is of the
// result.
std::shared_ptr<const Metadata> for_viewers(std::shared_ptr<const Metadata> metadata,
                                            const stitch::Projected& projected, const Rect& kept) {
  const Projection projection = projected.surface.projection();
  if (!projected.is_full_turn() || projection == Projection::mercator) return metadata;
  const Rect &all = projected.surface.bounds(), part = kept.moved(projected.area.x, projected.area.y);
  return with_properties(metadata.get(),
                         {{"Xmp.GPano.UsePanoramaViewer", "True"},
                          {"Xmp.GPano.ProjectionType",
                           projection == Projection::cylindrical ? "cylindrical" : "equirectangular"},
                          {"Xmp.GPano.FullPanoWidthPixels", std::to_string(all.width)},
                          {"Xmp.GPano.FullPanoHeightPixels", std::to_string(all.height)},
                          {"Xmp.GPano.CroppedAreaLeftPixels", std::to_string(part.x)},
                          {"Xmp.GPano.CroppedAreaTopPixels", std::to_string(part.y)},
                          {"Xmp.GPano.CroppedAreaImageWidthPixels", std::to_string(part.width)},
                          {"Xmp.GPano.CroppedAreaImageHeightPixels", std::to_string(part.height)}});
}

// What the engine makes: the one picture, or a copy of each frame with its mask.
class Merged {
 public:
  merge::Sinks sinks(const MergeSettings& settings, const Layout& layout) {
    const merge::Stack& stack = layout.stack;
    pixels_.clear();
    masks_.clear();
    if (!settings.with_masks)
      return {std::bind_front(&TileCollector::add, pixels_.emplace_back(stack.canvas(), stack.colours + 1,
                                                                        layout.result_format().type))};
    for (int frame = 0; frame < stack.count(); ++frame) {
      pixels_.emplace_back(stack.bounds_of(frame), stack.colours + 1, stack.type);
      masks_.emplace_back(stack.bounds_of(frame), 1, SampleType::u16);
    }
    return {[](const Rect&, const std::byte*) {},
            [this](int frame, const Rect& tile, const std::byte* samples, const std::uint16_t* mask) {
              pixels_[frame].add(tile, samples);
              if (mask != nullptr) masks_[frame].add(tile, reinterpret_cast<const std::byte*>(mask));
            }};
  }

  [[nodiscard]] Picture picture(Picture reference, const Layout& layout) const {
    // The reference covers the result, unless that is of pieces.
    const bool opaque =
        layout.crop || (!reference.layer.has_alpha() && layout.recipe.method != merge::Method::seams);
    const Layer layer = layout.crop ? cropped(pixels_[0].layer(), *layout.crop) : pixels_[0].layer();
    reference.layer = widened(layer, layer.pixels.type, layer.components - (opaque ? 1 : 0));
    if (layout.recipe.method == merge::Method::hdr)
      reference.space = {linear_profile(reference.space.profile), true};
    if (layout.projected)
      reference.metadata =
          for_viewers(reference.metadata, *layout.projected, layout.crop.value_or(layout.stack.canvas()));
    return reference;
  }

  [[nodiscard]] XcfImage copies(const FileStack& files, const Layout& layout) const {
    const Picture& reference = files.frame(layout.reference).picture;
    const Rect canvas = layout.crop.value_or(layout.stack.canvas());
    XcfImage image{canvas.size(), reference, {}, layout.name};
    for (int frame = 0; frame < layout.stack.count(); ++frame) {
      const Rect bounds = layout.stack.bounds_of(frame);
      const std::string name =
          std::filesystem::path(files.name_of(files.frame(layout.members[frame]))).filename().string();
      XcfLayer& copy = image.layers.emplace_back(
          XcfLayer{name_of_copy(name),
                   [this, &reference, frame] { return Picture{pixels_[frame].layer(), reference.space}; },
                   {bounds.x - canvas.x, bounds.y - canvas.y}});
      if (layout.chooses_by_channel())
        copy.mode = layout.recipe.method == merge::Method::lighten ? "LIGHTEN-ONLY" : "DARKEN-ONLY";
      else
        copy.mask = [this, frame] { return masks_[frame].layer(); };
    }
    return image;
  }

 private:
  std::vector<TileCollector> pixels_, masks_;
};

}  // namespace

void merge_files(Run& run) {
  MergeSettings settings(run.request.procedure, run.request.arguments);
  // The lines tell of it.
  settings.wish.scored = !settings.stitches;
  settings.wish.has_reference = run.request.reference >= 0;
  settings.wish.explained = run.request.explain;
  run.engine.start(settings.alignment.device);
  FileStack files(run);
  files.process([&] {
    const Picture& reference = files.entries[files.reference].picture;
    const MergeSource source{
        files.layers(),
        {reference.layer.colours(), reference.layer.pixels.type, reference.space.encoding()},
        [&](int index, const Rect&) { return merge::Excerpt{files.pixels_of(index)}; },
        {},
        [&](int index) { return files.frame(index).document->exposure(); }};
    Progress progress(run.results.listener({FileStack::loading.to, 1}), "");
    Merged merged;
    const Layout layout =
        merge_layers(settings, source, [&](const Layout& laid) { return merged.sinks(settings, laid); },
                     run.engine, progress, {0, 0.9});
    // The scores take every pixel, and writing keeps only one core busy.
    std::future<std::vector<Outcome>> outcomes =
        std::async(std::launch::async, [&] { return layout.outcomes(); });
    if (layout.members.size() >= 2)
      (settings.with_masks
           ? run.outputs.save(merged.copies(files, layout))
           : run.outputs.save(merged.picture(files.frame(layout.reference).picture, layout), layout.name))();
    files.record(outcomes.get());
    if (layout.members.size() < 2)
      fail(settings.stitches ? too_few_aligned(true)
                             : _("There is nothing to merge, since no file fits the reference. If they are "
                                 "in place already, give "
                                 "--motion none."));
  });
  files.report([&](const FileStack::Entry&) -> FileStack::Writer {
    return [&save = run.request.save]() -> Draft { return [&save] { return save; }; };
  });
}

}  // namespace correlate::command
