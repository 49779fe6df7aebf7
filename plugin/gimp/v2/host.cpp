#include "host/host.h"

#include <libgimp/gimp.h>

#include <cstring>
#include <memory>
#include <utility>

#include "host/editing.h"
#include "host/gimp_enums.h"

namespace correlate::gimp::host {
namespace {

// Pixel regions are deprecated, but they need no GEGL, which takes a third of a second to start.
class Region {
 public:
  Region(const Drawable& drawable, int pixel_bytes, const Rect& area)
      : drawable_(gimp_drawable_get(drawable.id), gimp_drawable_detach) {
    require_unchanged(drawable, drawable_ && std::cmp_equal(drawable_->bpp, pixel_bytes) &&
                                    std::cmp_equal(drawable_->width, drawable.bounds.width) &&
                                    std::cmp_equal(drawable_->height, drawable.bounds.height));
    gimp_pixel_rgn_init(&region_, drawable_.get(), area.x, area.y, area.width, area.height, FALSE, FALSE);
  }
  void read(std::byte* pixels) {
    gimp_pixel_rgn_get_rect(&region_, reinterpret_cast<guchar*>(pixels), region_.x, region_.y, region_.w,
                            region_.h);
  }
  // Tile by tile, since a region would first fetch each tile that it overwrites.
  void write(const std::byte* pixels) {
    const Rect area{region_.x, region_.y, region_.w, region_.h};
    for (const Rect& part :
         cut(area, {static_cast<int>(gimp_tile_width()), static_cast<int>(gimp_tile_height())})) {
      GimpTile* tile = gimp_drawable_get_tile2(drawable_.get(), FALSE, part.x, part.y);
      require(std::cmp_equal(tile->ewidth, part.width) && std::cmp_equal(tile->eheight, part.height));
      gimp_tile_ref_zero(tile);
      const std::size_t row_bytes = std::size_t{tile->ewidth} * tile->bpp;
      for (int y = 0; y < part.height; ++y)
        std::memcpy(tile->data + y * row_bytes, pixels + area.index_of(part.x, part.y + y) * tile->bpp,
                    row_bytes);
      gimp_tile_unref(tile, TRUE);
    }
  }

 private:
  std::unique_ptr<GimpDrawable, void (*)(GimpDrawable*)> drawable_;
  GimpPixelRgn region_{};
};

std::vector<int> ids_taken(int* (*list)(int, int*), int owner) {
  int count = 0;
  g_autofree int* ids = list(owner, &count);
  return {ids, ids + count};
}

void read_indexed(const Drawable& drawable, const Rect& area, std::byte* pixels) {
  const std::size_t stored = drawable.components - 2;
  std::vector<std::byte> indices(area.area() * stored);
  Region(drawable, drawable.components - 2, area).read(indices.data());
  int colours = 0;
  g_autofree guchar* colormap = gimp_image_get_colormap(drawable.image, &colours);
  std::vector<guchar> palette(colormap, colormap + std::ptrdiff_t{3} * colours);
  palette.resize(std::size_t{3} * 256);
  for (std::size_t i = 0; i < indices.size(); i += stored) {
    for (int c = 0; c < 3; ++c) *pixels++ = std::byte{palette[3 * std::to_integer<int>(indices[i]) + c]};
    if (stored == 2) *pixels++ = indices[i + 1];
  }
}

}  // namespace

std::string last_error() {
  return gimp_get_pdb_error();
}

Image describe_image(int image) {
  return image_format({gimp_image_width(image), gimp_image_height(image)}, gimp_image_base_type(image),
                      gimp_image_get_precision(image));
}

std::optional<Drawable> describe_drawable(int drawable) {
  if (drawable == none || !gimp_item_is_valid(drawable) || !gimp_item_is_drawable(drawable))
    return std::nullopt;
  g_autofree char* name = gimp_item_get_name(drawable);
  Drawable found{drawable,
                 gimp_item_get_image(drawable),
                 name,
                 {0, 0, gimp_drawable_width(drawable), gimp_drawable_height(drawable)}};
  gimp_drawable_offsets(drawable, &found.bounds.x, &found.bounds.y);
  set_layout(found, gimp_drawable_type(drawable), gimp_drawable_bpp(drawable));
  const int mask = gimp_item_is_layer(drawable) ? gimp_layer_get_mask(drawable) : none;
  if (mask != none && gimp_layer_get_apply_mask(drawable)) found.mask = mask;
  return found;
}

std::vector<int> open_images() {
  return ids_taken([](int, int* count) { return gimp_image_list(count); }, none);
}

std::vector<int> channels_of(int image) {
  return ids_taken(gimp_image_get_channels, image);
}

std::vector<int> layers_of(int image) {
  return ids_taken(gimp_image_get_layers, image);
}

std::vector<int> children_of(int group) {
  return ids_taken(gimp_item_get_children, group);
}

int layer_of_mask(int mask) {
  return gimp_layer_from_mask(mask);
}

bool is_plain_layer(int layer) {
  return !gimp_item_is_group(layer) && !gimp_item_is_text_layer(layer) && !gimp_drawable_is_indexed(layer);
}

Chosen chosen_items(int image) {
  return {{gimp_image_get_active_layer(image)}, {gimp_image_get_active_channel(image)}};
}

void choose_items(int image, const Chosen& chosen) {
  for (const int layer : chosen.layers)
    if (layer != none) gimp_image_set_active_layer(image, layer);
  for (const int channel : chosen.channels)
    if (channel != none) gimp_image_set_active_channel(image, channel);
}

std::vector<int> with_linked(int image, std::vector<int> drawables) {
  for (const int layer : layers_of(image))
    std::ranges::copy_if(with_descendants(layer), std::back_inserter(drawables), gimp_item_get_linked);
  return drawables;
}

void while_unlinked(int layer, const std::function<void()>& action) {
  const bool linked = gimp_item_get_linked(layer);
  if (!linked) return action();
  gimp_item_set_linked(layer, FALSE);
  const std::shared_ptr<void> relink(nullptr, [layer](void*) { gimp_item_set_linked(layer, TRUE); });
  action();
}

void read_pixels(const Drawable& drawable, const Rect& area, std::byte* pixels) {
  if (gimp_drawable_is_indexed(drawable.id)) return read_indexed(drawable, area, pixels);
  Region(drawable, drawable.components * drawable.sample_bytes, area).read(pixels);
}

void write_pixels(const Drawable& drawable, const Rect& area, const std::byte* pixels) {
  Region(drawable, drawable.components * drawable.sample_bytes, area).write(pixels);
}

std::string temporary_path() {
  return taken(gimp_temp_name("pixels"));
}

int copy_into(int image, int drawable) {
  const int copy = gimp_layer_new_from_drawable(drawable, image);
  require(copy != none && gimp_image_insert_layer(image, copy, none, 0));
  return copy;
}

int new_layer(int image, const std::string& name, Size size, bool alpha) {
  const int layer =
      gimp_layer_new(image, name.c_str(), size.width, size.height,
                     layer_type(gimp_image_base_type(image), alpha), 100, GIMP_LAYER_MODE_NORMAL);
  require(layer != none);
  return layer;
}

int new_group(int image) {
  const int group = gimp_layer_group_new(image);
  require(group != none);
  return group;
}

int new_channel(int image, Size size) {
  const GimpRGB black{};
  const int channel = gimp_channel_new(image, "", size.width, size.height, 50, &black);
  require(channel != none);
  return channel;
}

void add_path(int image, const std::string& name, const std::vector<std::vector<double>>& strokes) {
  const int path = gimp_vectors_new(image, name.c_str());
  require(path != none);
  for (const std::vector<double>& stroke : strokes)
    gimp_vectors_stroke_new_from_points(path, GIMP_VECTORS_STROKE_TYPE_BEZIER,
                                        static_cast<int>(stroke.size()), stroke.data(), TRUE);
  gimp_item_set_visible(path, TRUE);
  require(gimp_image_insert_vectors(image, path, none, 0));
}

}  // namespace correlate::gimp::host
