#include "filters/retouch/tile_filter.h"

#include "filters/inputs.h"
#include "filters/preview/backdrop.h"
#include "handles.h"
#include "host/editing.h"
#include "host/images.h"
#include "host/painted_layer.h"
#include "image/filters.h"
#include "jobs/tile.h"

namespace correlate::gimp {
namespace {

host::Drawable texture_drawable(const Call& call) {
  if (call.drawables.size() > 1)
    refuse(_("Several layers are selected. Select only the one with the texture."));
  return chosen_drawable(call, call.drawables.empty() ? host::none : call.drawables[0]);
}

// The selected part, or all of it.
Layer read_texture(const host::Drawable& drawable, const TileSettings& settings, const RowsMoved& moved) {
  const std::optional<Rect> selection = selection_on(drawable);
  const Size size = intersection(selection.value_or(drawable.bounds), drawable.bounds).size();
  settings.check_limits(size, bytes_to_read(drawable, size));
  const Source source(drawable, drawable.image);
  const Rect area = intersection(selection.value_or(source.bounds()), source.bounds());
  Layer texture = source.read(area, moved);
  if (selection) texture.selection = read_selection(drawable.image, area, [](double) {});
  return texture;
}

struct TilePainter {
  retouch::Tile tile;
  Backdrop before;
  Appearance appearance;

  Preview operator()(const Look& look, const Control&) const {
    Preview preview = look.before ? before.seen({look.room}) : tiled(look);
    const Size size = tile.size();
    preview.caption =
        format(_("The tile is %d × %d pixels, and is shown three by three."), size.width, size.height) + ' ' +
        (tile.lattice ? repeat_message(*tile.lattice)
                      : _("The texture has no regular repeat, so it is cut where its edges agree."));
    if (look.before) preview.view.reset();
    return preview;
  }

  [[nodiscard]] Preview tiled(const Look& look) const {
    const Rect nine{0, 0, 3 * tile.size().width, 3 * tile.size().height};
    const Transform view = look.view.value_or(Sketch::fitting(nine, look.room));
    const retouch::Tile small{
        halved(tile.unit, std::max(static_cast<int>(std::floor(-std::log2(view.scale()))), 0))};
    const Size from = small.unit.bounds().size(), to = tile.unit.bounds().size();
    const Transform own =
        view.after(Transform::scaling(1.0 * to.width / from.width, 1.0 * to.height / from.height));
    const Rect sight =
        intersection(own.inverse().bounds_of(look.room).grown(4),
                     {0, 0, 3 * tile.copies.width * from.width, 3 * tile.copies.height * from.height});
    Sketch sketch(look.room);
    if (!sight.empty()) sketch.paint(small.part(sight), own, appearance);
    return {sketch, "", false, view, nine};
  }
};

}  // namespace

Values tile_from_layer(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const TileSettings settings(procedure, call.arguments);
  const host::Drawable drawable = texture_drawable(call);
  engine.start(settings.device);
  Progress progress(gimp_listener(), _("Making the tile"));
  const Layer texture = read_texture(drawable, settings, [&](double done) {
    engine.check();
    progress.show(_("Reading the layers"), 0.1 * done);
  });
  const retouch::Tile tile = tile_of(texture, settings, engine, progress, {0.1, 0.85});

  const Size size = tile.size();
  OwnedImage owned(new_image_like(call.image));
  const auto image = host::image_of(owned.id());
  require(gimp_image_resize(image, size.width, size.height, 0, 0));
  const host::Drawable layer = painted_layer(
      owned.id(), format(_("Tile of %s"), drawable.name.c_str()), {0, 0, size.width, size.height},
      tile.unit.weighted(), std::bind_front(&retouch::Tile::part, &tile),
      [&](double done) { progress.show(_("Writing the new layer"), Span{0.85, 1}.at(done)); });
  insert_above(layer, {}, host::none);
  gimp_image_undo_enable(image);
  owned.release();
  if (call.mode != RunMode::scripted) {
    gimp_display_new(image);
    gimp_displays_flush();
  }
  return {{"layer", layer.id}, {"lattice", numbers_of(tile.lattice)}, {"device-used", engine.device_used()}};
}

Previewer tile_previewer(const Procedure& procedure) {
  return [&procedure](const Call& call, const RowsMoved& moved) -> PreviewJob {
    const TileSettings settings(procedure, call.arguments);
    const Layer texture = read_texture(texture_drawable(call), settings, moved);
    return [settings, texture, appearance = Appearance::of(call.image)](
               Correlator& correlator, const Control& control, const auto& show) {
      show(TilePainter{tile_of(correlator, texture, settings, control),
                       {std::make_shared<PreparedLayer>(texture, control), {}, appearance},
                       appearance});
    };
  };
}

}  // namespace correlate::gimp
