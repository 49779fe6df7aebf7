#include "host/host.h"

#include <libgimp/gimp.h>

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"

namespace correlate::gimp::host {
namespace {

template <typename Item>
std::vector<int> ids_taken(Item** items) {
  std::vector<int> ids;
  for (Item** item = items; item != nullptr && *item != nullptr; ++item) ids.push_back(id_of(*item));
  g_free(items);
  return ids;
}

// Ends with a null pointer.
template <typename Item>
std::vector<const Item*> items_of(const std::vector<int>& ids, Item* (*lookup)(int)) {
  std::vector<const Item*> items(ids.size() + 1);
  std::ranges::transform(ids, items.begin(), lookup);
  return items;
}

bool may_have_filters(GimpDrawable* drawable) {
  // GIMP cannot list the filters of a layer that a selection floats over.
  if (gimp_image_floating_sel_attached_to(gimp_item_get_image(GIMP_ITEM(drawable))) == drawable) return true;
  g_autofree GimpDrawableFilter** filters = gimp_drawable_get_filters(drawable);
  for (GimpDrawableFilter** filter = filters; filter != nullptr && *filter != nullptr; ++filter)
    if (gimp_drawable_filter_get_visible(*filter)) return true;
  return false;
}

// A buffer caches every tile that it has seen, so each strip gets a new one.
GeglBuffer* fresh_buffer(const Drawable& drawable) {
  gegl_init(nullptr, nullptr);
  GeglBuffer* buffer = gimp_drawable_get_buffer(drawable_of(drawable.id));
  require(buffer != nullptr);
  return buffer;
}

void require_layout(const Drawable& drawable, GeglBuffer* buffer, const Babl* format) {
  require_unchanged(
      drawable,
      babl_format_get_bytes_per_pixel(format) == drawable.components * drawable.sample_bytes &&
          Size{gegl_buffer_get_width(buffer), gegl_buffer_get_height(buffer)} == drawable.bounds.size());
}

}  // namespace

std::string last_error() {
  return gimp_pdb_get_last_error(gimp_get_pdb());
}

Image describe_image(int image) {
  GimpImage* own = image_of(image);
  return image_format({gimp_image_get_width(own), gimp_image_get_height(own)}, gimp_image_get_base_type(own),
                      gimp_image_get_precision(own));
}

std::optional<Drawable> describe_drawable(int drawable) {
  GimpDrawable* own = drawable == none ? nullptr : gimp_drawable_get_by_id(drawable);
  // libgimp remembers an item that has since been deleted.
  if (own == nullptr || !gimp_item_is_valid(GIMP_ITEM(own))) return std::nullopt;
  g_autofree char* name = gimp_item_get_name(GIMP_ITEM(own));
  Drawable found{drawable,
                 gimp_image_get_id(gimp_item_get_image(GIMP_ITEM(own))),
                 name != nullptr ? name : "",
                 {0, 0, gimp_drawable_get_width(own), gimp_drawable_get_height(own)}};
  gimp_drawable_get_offsets(own, &found.bounds.x, &found.bounds.y);
  set_layout(found, gimp_drawable_type(own), gimp_drawable_get_bpp(own));
  // From GIMP 3.2 on, channels have them too.
  found.filtered = may_have_filters(own);
  if (!GIMP_IS_LAYER(own)) return found;
  GimpLayerMask* mask = gimp_layer_get_mask(GIMP_LAYER(own));
  if (mask != nullptr && gimp_layer_get_apply_mask(GIMP_LAYER(own))) found.mask = id_of(mask);
  return found;
}

std::vector<int> open_images() {
  return ids_taken(gimp_get_images());
}

std::vector<int> channels_of(int image) {
  return ids_taken(gimp_image_get_channels(image_of(image)));
}

std::vector<int> layers_of(int image) {
  return ids_taken(gimp_image_get_layers(image_of(image)));
}

std::vector<int> children_of(int group) {
  return ids_taken(gimp_item_get_children(item_of(group)));
}

int layer_of_mask(int mask) {
  return id_of(gimp_layer_from_mask(gimp_layer_mask_get_by_id(mask)));
}

bool is_plain_layer(int layer) {
  return G_OBJECT_TYPE(layer_of(layer)) == GIMP_TYPE_LAYER && !gimp_drawable_is_indexed(drawable_of(layer));
}

Chosen chosen_items(int image) {
  return {ids_taken(gimp_image_get_selected_layers(image_of(image))),
          ids_taken(gimp_image_get_selected_channels(image_of(image)))};
}

void choose_items(int image, const Chosen& chosen) {
  if (!chosen.layers.empty())
    gimp_image_set_selected_layers(image_of(image), items_of(chosen.layers, layer_of).data());
  if (!chosen.channels.empty())
    gimp_image_set_selected_channels(image_of(image), items_of(chosen.channels, channel_of).data());
}

std::vector<int> with_linked(int /*image*/, std::vector<int> drawables) {
  return drawables;
}

void while_unlinked(int /*layer*/, const std::function<void()>& action) {
  action();
}

void read_pixels(const Drawable& drawable, const Rect& area, std::byte* pixels) {
  g_autoptr(GeglBuffer) buffer = fresh_buffer(drawable);
  const Babl* format = gegl_buffer_get_format(buffer);
  if (babl_format_is_palette(format))
    format = babl_format_with_space(drawable.components == 4 ? "R'G'B'A u8" : "R'G'B' u8", format);
  require_layout(drawable, buffer, format);
  const GeglRectangle rect{area.x, area.y, area.width, area.height};
  gegl_buffer_get(buffer, &rect, 1, format, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
}

void write_pixels(const Drawable& drawable, const Rect& area, const std::byte* pixels) {
  g_autoptr(GeglBuffer) buffer = fresh_buffer(drawable);
  require_layout(drawable, buffer, gegl_buffer_get_format(buffer));
  const GeglRectangle rect{area.x, area.y, area.width, area.height};
  gegl_buffer_set(buffer, &rect, 0, gegl_buffer_get_format(buffer), pixels, GEGL_AUTO_ROWSTRIDE);
  gegl_buffer_flush(buffer);
}

std::string temporary_path() {
  g_autoptr(GFile) file = gimp_temp_file("pixels");
  return taken(g_file_get_path(file));
}

int copy_into(int image, int drawable) {
  GimpLayer* copy = gimp_layer_new_from_drawable(gimp_drawable_get_by_id(drawable), image_of(image));
  require(copy != nullptr && gimp_image_insert_layer(image_of(image), copy, nullptr, 0));
  if (!may_have_filters(GIMP_DRAWABLE(copy))) return id_of(copy);
  if (G_OBJECT_TYPE(copy) == GIMP_TYPE_LAYER) {
    require(gimp_item_set_lock_content(GIMP_ITEM(copy), FALSE) &&
            gimp_drawable_merge_filters(GIMP_DRAWABLE(copy)));
  } else {
    // GIMP computes the pixels of groups and of text, link and vector layers, so it merges no filters into
    // them. Flattening does, but would also apply their looks as layers.
    require(gimp_item_set_visible(GIMP_ITEM(copy), TRUE) && gimp_layer_set_opacity(copy, 100) &&
            gimp_layer_set_mode(copy, GIMP_LAYER_MODE_NORMAL));
    copy = gimp_image_merge_visible_layers(image_of(image), GIMP_EXPAND_AS_NECESSARY);
    require(copy != nullptr);
  }
  if (may_have_filters(GIMP_DRAWABLE(copy)))
    fail(format(
        _("GIMP cannot apply the filters of \"%s\" for this plug-in. Make a layer with Layer > New from "
          "Visible, and use that."),
        describe_drawable(drawable).value().name.c_str()));
  return id_of(copy);
}

int new_layer(int image, const std::string& name, Size size, bool alpha) {
  GimpImage* own = image_of(image);
  GimpLayer* layer =
      gimp_layer_new(own, name.c_str(), size.width, size.height,
                     layer_type(gimp_image_get_base_type(own), alpha), 100, GIMP_LAYER_MODE_NORMAL);
  require(layer != nullptr);
  return id_of(layer);
}

int new_group(int image) {
  GimpGroupLayer* group = gimp_group_layer_new(image_of(image), nullptr);
  require(group != nullptr);
  return id_of(group);
}

int new_channel(int image, Size size) {
  gegl_init(nullptr, nullptr);
  GeglColor* black = gegl_color_new("black");
  GimpChannel* channel = gimp_channel_new(image_of(image), "", size.width, size.height, 50, black);
  g_object_unref(black);
  require(channel != nullptr);
  return id_of(channel);
}

void add_path(int image, const std::string& name, const std::vector<std::vector<double>>& strokes) {
  GimpPath* path = gimp_path_new(image_of(image), name.c_str());
  require(path != nullptr);
  for (const std::vector<double>& stroke : strokes)
    gimp_path_stroke_new_from_points(path, GIMP_PATH_STROKE_TYPE_BEZIER, stroke.size(), stroke.data(), TRUE);
  gimp_item_set_visible(GIMP_ITEM(path), TRUE);
  require(gimp_image_insert_path(image_of(image), path, nullptr, 0));
}

}  // namespace correlate::gimp::host
