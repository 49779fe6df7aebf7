#include "dialog/item_field.h"

#include "dialog/host_widgets.h"
#include "handles.h"
#include "host/editing.h"
#include "jobs/text.h"

namespace correlate::gimp {
namespace {

enum Column { picture_column, label_column };

struct Item {
  int id;
  std::string label;
};

void list_image(int image, bool with_channels, const std::string& owner, std::vector<Item>& items) {
  std::vector<int> ids;
  for (const int top : host::layers_of(image))
    std::ranges::copy(with_descendants(top), std::back_inserter(ids));
  if (with_channels) std::ranges::copy(host::channels_of(image), std::back_inserter(ids));
  for (const int id : ids) items.push_back({id, host::describe_drawable(id).value().name + owner});
}

std::vector<Item> items_for(const Parameter& parameter, int image) {
  const bool own_layers = parameter.kind == Parameter::Kind::layer;
  std::vector<Item> items{{host::none, _(parameter.unset)}};
  list_image(image, !own_layers, "", items);
  for (const int other : host::open_images())
    if (!own_layers && other != image)
      list_image(other, true, " — " + taken(gimp_image_get_name(host::image_of(other))), items);
  return items;
}

}  // namespace

Field item_field(const Parameter& parameter, int image) {
  constexpr int thumbnail_side = 24;
  const std::vector<Item> items = items_for(parameter, image);
  GtkListStore* rows = gtk_list_store_new(2, GDK_TYPE_PIXBUF, G_TYPE_STRING);
  for (const auto& [id, label] : items) {
    GdkPixbuf* picture = id != host::none ? host::new_thumbnail(id, thumbnail_side) : nullptr;
    gtk_list_store_insert_with_values(rows, nullptr, -1, picture_column, picture, label_column, label.c_str(),
                                      -1);
    if (picture != nullptr) g_object_unref(picture);
  }
  GtkWidget* widget = gtk_combo_box_new_with_model(GTK_TREE_MODEL(rows));
  g_object_unref(rows);
  GtkCellLayout* cells = GTK_CELL_LAYOUT(widget);
  GtkCellRenderer *thumbnail = gtk_cell_renderer_pixbuf_new(), *text = gtk_cell_renderer_text_new();
  gtk_cell_renderer_set_fixed_size(thumbnail, thumbnail_side + 6, thumbnail_side);
  gtk_cell_layout_pack_start(cells, thumbnail, FALSE);
  gtk_cell_layout_add_attribute(cells, thumbnail, "pixbuf", picture_column);
  gtk_cell_layout_pack_start(cells, text, TRUE);
  gtk_cell_layout_add_attribute(cells, text, "text", label_column);
  shorten_texts(widget);

  std::vector<Value> ids(items.size());
  std::ranges::transform(items, ids.begin(), &Item::id);
  return list_field(widget, ids);
}

}  // namespace correlate::gimp
