#pragma once

#include <libgimp/gimp.h>

// What libgimp takes for an ID, so that common/ can use the calls that both versions name alike.
namespace correlate::gimp::host {

inline int image_of(int id) {
  return id;
}
inline int item_of(int id) {
  return id;
}
inline int drawable_of(int id) {
  return id;
}
inline int layer_of(int id) {
  return id;
}
inline int channel_of(int id) {
  return id;
}
inline int id_of(int item) {
  return item;
}

}  // namespace correlate::gimp::host
