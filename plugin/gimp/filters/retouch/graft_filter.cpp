#include "filters/retouch/graft_filter.h"

#include "filters/inputs.h"
#include "filters/preview/backdrop.h"
#include "filters/retouch/target.h"
#include "handles.h"
#include "host/editing.h"
#include "host/painted_layer.h"
#include "host/spooled_picture.h"
#include "image/filters.h"

namespace correlate::gimp {
namespace {

// The visible layer next above, else below. Earlier retouching of the target does not count.
std::optional<host::Drawable> neighbour_of(const host::Drawable& target) {
  const int parent = host::id_of(gimp_item_get_parent(host::item_of(target.id)));
  std::vector<int> layers = parent == host::none ? host::layers_of(target.image) : host::children_of(parent);
  std::reverse(layers.begin(), std::ranges::find(layers, target.id));
  for (const int id : layers)
    if (const auto layer = host::describe_drawable(id);
        id != target.id && gimp_item_get_visible(host::item_of(id)) && !retouches(*layer, target))
      return layer;
  return std::nullopt;
}

bool lies_above(const host::Drawable& one, const host::Drawable& other) {
  return one.image == other.image && gimp_item_is_layer(host::item_of(one.id)) &&
         stacking_path(one.image, one.id) < stacking_path(one.image, other.id);
}

struct ReadGraft : GraftInputs {
  Point origin;  // of the target, on the canvas
};

ReadGraft read_graft(const GraftRoles& roles, const RowsMoved& moved, Allocator allocator = allocate_pages) {
  const Size target_size = roles.target.bounds.size(), source_size = roles.source.bounds.size();
  check_graft_limits(target_size, source_size,
                     bytes_to_read(roles.target, target_size) + bytes_to_read(roles.source, source_size));
  const int image = roles.target.image;
  const Source target(roles.target, image), source(roles.source, image);
  const Rect& place = target.bounds();
  ReadGraft inputs{{target.read(
                        place, [&](double done) { moved(done / 2); }, allocator),
                    source.read(
                        source.bounds(), [&](double done) { moved((1 + done) / 2); }, allocator),
                    {source.bounds().x - place.x, source.bounds().y - place.y}},
                   {place.x, place.y}};
  if (roles.selection) {
    const Rect area = intersection(*roles.selection, place);
    inputs.selected = area.moved(-place.x, -place.y);
    inputs.selection = read_selection(image, area, [](double) {});
  }
  return inputs;
}

void show_graft(const retouch::Graft& graft, const Raster& part, int level, const Look& look) {
  const Rect area = intersection(at_level_zero(part.bounds(), level), graft.mask.bounds());
  if (area.empty()) return;
  const Raster piece = graft.pairing.source_in(area, level);
  graft.recolouring.apply(piece, level);
  update(weights_of(piece), [](float& alpha, float mask) { alpha *= mask; }, graft.mask_in(area, level));
  for (int c = 0; look.sources && c < piece.channels(); ++c)
    update(piece.plane(c), [tint = c == 1 ? 0.0F : 1.0F](float& value) { value += 0.45F * (tint - value); });
  retouch::lay_over(part, piece);
}

}  // namespace

GraftRoles::GraftRoles(const Call& call, const GraftSettings& settings)
    : target(chosen_drawable(call, call.drawables.empty() ? host::none : call.drawables[0])) {
  const int given = std::get<int>(call.arguments.at("source"));
  std::optional<host::Drawable> other = host::describe_drawable(given);
  if (given != host::none && !other)
    refuse(_("The source is not a layer or channel of an open image. Choose another, or none (-1)."));
  if (call.drawables.size() == 2) {
    host::Drawable second = chosen_drawable(call, call.drawables[1]);
    if (other ? given == target.id : lies_above(target, second)) std::swap(target, second);
    if (!other) other = second;
  }
  if (call.drawables.size() > 2 ||
      (call.drawables.size() == 2 && std::ranges::count(call.drawables, other->id) == 0))
    refuse(_("Too many layers are selected. Select the one to mend, or that and the source above it."));
  check_can_be_retouched(target);
  if (!other) other = neighbour_of(target);
  if (!other || other->id == target.id)
    refuse(
        _("There is no other layer to take from. Add one with File > Open as Layers, or choose a source."));
  source = *other;
  selection = selection_on(target);
  if (!selection && !settings.options.finds_changes)
    refuse(
        _("Nothing is selected. Select the part to mend roughly, or take whatever is different (the area "
          "\"changes\")."));
}

Values graft_into_layer(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const GraftSettings settings(procedure, call.arguments);
  const GraftRoles roles(call, settings);
  engine.start(settings.device);
  Progress progress(gimp_listener(), _("Retouching"));
  const ReadGraft inputs = read_graft(
      roles,
      [&](double done) {
        engine.check();
        progress.show(_("Reading the layers"), 0.15 * done);
      },
      engine.allocator());
  const retouch::Graft graft = graft_of(inputs, settings, engine, progress, {0.15, 0.55});

  const Rect area = graft.bounds();
  const Encoding encoding = encoding_of(call.image);
  Spool spool;
  const std::size_t pixel_bytes = (inputs.target.colours() + 1) * sample_size(inputs.target.pixels.type);
  const SpooledPicture empty(spool, pixel_bytes);
  SpooledPicture copy = empty;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        spool.begin(area.area() * pixel_bytes);
        copy = empty;
        graft.render(correlator.context(), area, encoding, std::bind_front(&SpooledPicture::add, &copy),
                     control);
      },
      progress, {0.55, 0.8});

  const auto writing = [&](Span span) {
    return [&progress, span](double done) { progress.show(_("Writing the new layer"), span.at(done)); };
  };
  const host::Drawable layer =
      host::describe_drawable(
          host::new_layer(call.image, name_of_graft(roles.source.name), area.size(), true))
          .value();
  write_samples(
      layer, [&](const Rect& strip, std::byte* samples) { copy.read(strip.moved(area.x, area.y), samples); },
      writing({0.8, 0.95}));
  const auto mask = gimp_layer_create_mask(host::layer_of(layer.id), GIMP_ADD_MASK_BLACK);
  write_raster(
      host::describe_drawable(host::id_of(mask)).value(), area,
      [&](const Rect& strip) { return graft.mask_in(strip); }, writing({0.95, 1}),
      std::array{graft.mask.bounds().moved(-area.x, -area.y)});
  require(gimp_layer_add_mask(host::layer_of(layer.id), mask));
  gimp_layer_set_edit_mask(host::layer_of(layer.id), TRUE);
  {
    const Edit edit(call.image);
    add_retouching(layer, {inputs.origin.x + area.x, inputs.origin.y + area.y}, roles.target);
    // It would cover the result.
    if (call.mode != RunMode::scripted && lies_above(roles.source, roles.target))
      gimp_item_set_visible(host::item_of(roles.source.id), FALSE);
  }
  if (call.mode != RunMode::scripted) gimp_displays_flush();
  return {{"layer", layer.id}, {"device-used", engine.device_used()}};
}

Previewer graft_previewer(const Procedure& procedure) {
  using Key = std::tuple<int, int, Rect, Rect, std::optional<Rect>>;
  return [&procedure, held = std::optional<Key>(), inputs = ReadGraft()](
             const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const GraftSettings settings(procedure, call.arguments);
    const GraftRoles roles(call, settings);
    const Key wanted{roles.target.id, roles.source.id, roles.target.bounds, roles.source.bounds,
                     roles.selection};
    if (wanted != held) inputs = read_graft(roles, moved);
    held = wanted;
    return [settings, inputs, appearance = Appearance::of(call.image)](
               Correlator& correlator, const Control& control, const auto& show) {
      const auto graft = std::make_shared<retouch::Graft>(graft_of(correlator, inputs, settings, control));
      Backdrop backdrop(graft->pairing.target, inputs.origin, appearance);
      backdrop.retouch = [graft](const Raster& part, int level, const Look& look) {
        show_graft(*graft, part, level, look);
      };
      show([backdrop, is_empty = graft->mask.bounds().empty()](const Look& look, const Control&) {
        Preview preview = backdrop.seen(look);
        preview.caption = is_empty ? no_changes_message()
                                   : _("\"Show sources\" tints what is taken. Paint on the new layer's mask "
                                       "to take more or less.");
        preview.warns = is_empty;
        preview.has_sources = true;
        return preview;
      });
    };
  };
}

}  // namespace correlate::gimp
