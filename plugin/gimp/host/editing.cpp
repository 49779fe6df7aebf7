#include "host/editing.h"

#include "handles.h"
#include "host/gimp_enums.h"
#include "host/images.h"

namespace correlate::gimp {

DefaultContext::DefaultContext() {
  const GimpInterpolationType interpolation = gimp_context_get_interpolation();
  gimp_context_push();
  gimp_context_set_defaults();
  gimp_context_set_interpolation(interpolation);
}

DefaultContext::~DefaultContext() {
  gimp_context_pop();
}

Edit::Edit(int image) : image_(image), chosen_(host::chosen_items(image)) {
  gimp_image_undo_group_start(host::image_of(image));
}

Edit::~Edit() {
  host::choose_items(image_, chosen_);
  gimp_image_undo_group_end(host::image_of(image_));
}

WholeDrawables::WholeDrawables(int image) : image_(image) {
  const auto handle = host::image_of(image);
  if (selection_bounds(image)) {
    selection_ = host::id_of(gimp_selection_save(handle));
    require(selection_ != host::none && gimp_selection_none(handle));
  }
  const host::Model model = host::describe_image(image).model;
  std::vector components{GIMP_CHANNEL_ALPHA};
  if (model == host::Model::gray) components.push_back(GIMP_CHANNEL_GRAY);
  if (model == host::Model::rgb)
    components.insert(components.end(), {GIMP_CHANNEL_RED, GIMP_CHANNEL_GREEN, GIMP_CHANNEL_BLUE});
  for (const GimpChannelType component : components) {
    if (gimp_image_get_component_active(handle, component)) continue;
    inactive_.push_back(component);
    gimp_image_set_component_active(handle, component, TRUE);
  }
}

WholeDrawables::~WholeDrawables() {
  const auto handle = host::image_of(image_);
  for (const int component : inactive_)
    gimp_image_set_component_active(handle, static_cast<GimpChannelType>(component), FALSE);
  if (selection_ == host::none) return;
  gimp_image_select_item(handle, GIMP_CHANNEL_OP_REPLACE, host::item_of(selection_));
  gimp_image_remove_channel(handle, host::channel_of(selection_));
}

void insert_above(const host::Drawable& layer, Point offset, int neighbour) {
  const auto image = host::image_of(layer.image);
  const bool beside = neighbour != host::none && gimp_item_is_layer(host::item_of(neighbour));
  const int parent = beside ? host::id_of(gimp_item_get_parent(host::item_of(neighbour))) : host::none;
  const int position =
      beside ? std::max(gimp_image_get_item_position(image, host::item_of(neighbour)), 0) : 0;
  const Edit edit(layer.image);
  gimp_layer_set_offsets(host::layer_of(layer.id), offset.x, offset.y);
  require(gimp_image_insert_layer(image, host::layer_of(layer.id), host::layer_of(parent), position));
}

void set_canvas(int image, const Rect& area) {
  if (area == host::describe_image(image).canvas()) return;
  // GIMP 3.0 leaves no undo step for resizing a channel that was copied, as a saved selection is. Flipping it
  // there and back leaves steps that keep it whole.
  if (const std::vector<int> channels = host::channels_of(image); !channels.empty()) {
    const DefaultContext context;
    const WholeDrawables whole(image);
    for (const int channel : channels) {
      const auto item = host::item_of(channel);
      const bool content_locked = gimp_item_get_lock_content(item),
                 position_locked = gimp_item_get_lock_position(item);
      require(gimp_item_set_lock_content(item, FALSE) && gimp_item_set_lock_position(item, FALSE));
      host::while_unlinked(channel, [&] {
        for (int flip = 0; flip < 2; ++flip)
          require(host::id_of(gimp_item_transform_flip_simple(item, GIMP_ORIENTATION_VERTICAL, TRUE, 0)) !=
                  host::none);
      });
      require(gimp_item_set_lock_content(item, content_locked) &&
              gimp_item_set_lock_position(item, position_locked));
    }
  }
  require(gimp_image_resize(host::image_of(image), area.width, area.height, -area.x, -area.y));
}

std::vector<int> with_descendants(int layer) {
  std::vector<int> all{layer};
  for (std::size_t i = 0; i < all.size(); ++i)
    if (gimp_item_is_group(host::item_of(all[i])))
      for (const int child : host::children_of(all[i])) all.push_back(child);
  return all;
}

std::vector<int> stacking_path(int image, int item) {
  std::vector<int> path;
  for (; item != host::none; item = host::id_of(gimp_item_get_parent(host::item_of(item))))
    path.insert(path.begin(), gimp_image_get_item_position(host::image_of(image), host::item_of(item)));
  return path;
}

int layer_behind(int drawable) {
  return gimp_item_is_layer_mask(host::item_of(drawable)) ? host::layer_of_mask(drawable) : drawable;
}

int top_level_of(int layer) {
  const int parent = host::id_of(gimp_item_get_parent(host::item_of(layer)));
  return parent == host::none ? layer : top_level_of(parent);
}

void require_unchanged(const host::Drawable& drawable, bool same) {
  if (!same)
    fail(format(_("\"%s\" was changed while the filter was at work, so it has stopped. Run it again."),
                drawable.name.c_str()));
}

}  // namespace correlate::gimp
