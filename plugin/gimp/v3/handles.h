#pragma once

#include <libgimp/gimp.h>

// What libgimp takes for an ID, so that common/ can use the calls that both versions name alike.
namespace correlate::gimp::host {

inline GimpImage* image_of(int id) {
  return gimp_image_get_by_id(id);
}
inline GimpItem* item_of(int id) {
  return gimp_item_get_by_id(id);
}
inline GimpDrawable* drawable_of(int id) {
  return gimp_drawable_get_by_id(id);
}
inline GimpLayer* layer_of(int id) {
  return gimp_layer_get_by_id(id);
}
inline GimpChannel* channel_of(int id) {
  return gimp_channel_get_by_id(id);
}
inline int id_of(GimpImage* image) {
  return gimp_image_get_id(image);
}
inline int id_of(gpointer item) {
  return gimp_item_get_id(static_cast<GimpItem*>(item));
}

}  // namespace correlate::gimp::host
