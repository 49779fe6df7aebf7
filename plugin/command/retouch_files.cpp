#include "command/retouched.h"
#include "image/morphology.h"
#include "jobs/graft.h"
#include "jobs/tile.h"
#include "jobs/tile_collector.h"

namespace correlate::command {
namespace {

// What --selection names: a rectangle, or a picture that is white where it selects.
class Selection {
 public:
  explicit Selection(Run& run) : rectangle_(run.request.selected) {
    if (!run.request.mask.empty())
      mask_ = common_picture(run, run.request.mask, _("The selection \"%s\" cannot be used. %s"));
  }

  // Its bounds in a scene, and the share of each pixel there. None if there is no selection.
  [[nodiscard]] std::optional<std::pair<Rect, Samples>> in(const Layer& scene) const {
    if (!rectangle_ && !mask_) return std::nullopt;
    const Raster shares =
        mask_ ? shares_of((**mask_).layer, scene.size) : ones(intersection(*rectangle_, scene.rect()));
    const Rect bounds = bounds_within(shares);
    if (bounds.empty())
      fail(_("The selection misses the picture. Give a rectangle within it, or a mask with some white."));
    return std::pair(bounds, shares.cropped(bounds).prepared()->layer().pixels);
  }

 private:
  static Raster shares_of(const Layer& mask, Size size) {
    if (mask.size != size)
      fail(format(
          _("The selection has %d × %d pixels, and the picture %d × %d. Give a mask of the picture's size."),
          mask.size.width, mask.size.height, size.width, size.height));
    const Raster grey = read_raster(PreparedLayer(mask), mask.rect(), 1);
    // JPEG leaves a little grey in the black.
    return combined(
        [](float value, float alpha) { return value * alpha < 0.05F ? 0 : std::min(value * alpha, 1.0F); },
        grey, weights_of(grey));
  }

  std::optional<Rect> rectangle_;
  std::optional<Lazy<Picture>> mask_;
};

}  // namespace

void graft_files(Run& run) {
  const GraftSettings settings(run.request.procedure, run.request.arguments);
  run.engine.start(settings.device);
  const Lazy<Picture> source =
      common_picture(run, run.request.source, _("The source \"%s\" cannot be used. %s"));
  const Selection selection(run);
  for_each_scene(run, run.request.metadata, valid_text(run.request.source), [&](const Scene& scene) {
    const Layer& target = scene.picture.layer;
    GraftInputs inputs{target, as_for(*source, scene)};
    check_graft_limits(target.size, inputs.source.size, 0);
    if (const auto selected = selection.in(target)) std::tie(inputs.selected, inputs.selection) = *selected;
    Progress progress(scene.listener, "");
    const retouch::Graft graft = graft_of(inputs, settings, run.engine, progress, {0, 0.7});

    const Rect taken = graft.mask.bounds(),
               area = writes_layers(run.request) || taken.empty() ? graft.bounds() : taken;
    const TileCollector copy(area, target.colours() + 1, target.pixels.type);
    run.engine.run(
        [&](Correlator& correlator, const Control& control) {
          graft.render(correlator.context(), area, scene.picture.space.encoding(),
                       std::bind_front(&TileCollector::add, copy), control);
        },
        progress, {0.7, 1});
    const auto pixels = [area, layer = std::make_shared<PreparedLayer>(copy.layer())](const Rect& part) {
      return read_raster(*layer, part.moved(-area.x, -area.y), layer->layer().colours())
          .moved(area.x, area.y);
    };
    add_retouched(run, scene,
                  {name_of_graft(valid_text(std::filesystem::path(run.request.source).filename().string())),
                   area, pixels, graft.mask, true},
                  [taken] {
                    const std::array<double, 4> bounds{1.0 * taken.x, 1.0 * taken.y, 1.0 * taken.width,
                                                       1.0 * taken.height};
                    return Fields{{"taken", numbers_variant(std::span(bounds).first(taken.empty() ? 0 : 4))}};
                  });
  });
}

void tile_files(Run& run) {
  const TileSettings settings(run.request.procedure, run.request.arguments);
  run.engine.start(settings.device);
  const Selection selection(run);
  for_each_scene(run, run.request.metadata, "", [&](const Scene& scene) {
    Layer texture = scene.picture.layer;
    if (const auto selected = selection.in(texture)) {
      texture = cropped(texture, selected->first);
      texture.selection = selected->second;
    }
    settings.check_limits(texture.size,
                          texture.size.area() * texture.components * sample_size(texture.pixels.type));
    Progress progress(scene.listener, "");
    const retouch::Tile tile = tile_of(texture, settings, run.engine, progress, {});
    const Size size = tile.size();
    add_picture(
        run, scene,
        [tile, size, picture = scene.picture]() mutable {
          picture.layer = packed(std::bind_front(&retouch::Tile::part, &tile),
                                 {0, 0, size.width, size.height}, picture.layer, tile.unit.weighted());
          return picture;
        },
        [size, steps = numbers_of(tile.lattice)] {
          return Fields{{"width", g_variant_new_int32(size.width)},
                        {"height", g_variant_new_int32(size.height)},
                        {"lattice", numbers_variant(steps)}};
        });
  });
}

}  // namespace correlate::command
