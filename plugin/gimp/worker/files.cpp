#include "worker/files.h"

#include <glib/gstdio.h>

#include "common/gimp_enums.h"
#include "handles.h"

namespace correlate::gimp {
namespace {

int opened(const std::string& path) {
  if (!g_file_test(path.c_str(), G_FILE_TEST_EXISTS)) fail(_("There is no such file."));
  const int image = host::load_image(path);
  if (image == host::none) fail(format(_("GIMP cannot open the file: %s"), host::last_error().c_str()));
  return image;
}

}  // namespace

Picture::Picture(const std::string& path) : image(opened(path)) {
  const auto handle = host::image_of(image.id);
  gimp_image_undo_disable(handle);
  gimp_selection_none(handle);
  const std::vector<int> layers = host::layers_of(image.id);
  const Size size = host::describe_image(image.id).size;
  if (layers.size() == 1 &&
      host::describe_drawable(layers[0])->bounds == Rect{0, 0, size.width, size.height}) {
    layer = layers[0];
  } else {
    layer = host::id_of(gimp_image_merge_visible_layers(handle, GIMP_CLIP_TO_IMAGE));
    if (layer == host::none) fail(_("The file has no visible layer."));
    gimp_layer_resize_to_image_size(host::layer_of(layer));
  }
  gimp_item_set_lock_position(host::item_of(layer), FALSE);
  gimp_item_set_lock_content(host::item_of(layer), FALSE);
}

void save_atomically(int image, const std::string& path, const std::string& token) {
  // GIMP picks the format by the extension.
  const std::string folder = taken(g_path_get_dirname(path.c_str()));
  const std::string draft =
      taken(g_build_filename(folder.c_str(), (token + path.substr(path.rfind('.'))).c_str(), nullptr));
  const bool saved = host::save_image(image, draft);
  if (saved && g_rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string cause = saved ? g_strerror(errno) : host::last_error();
  g_remove(draft.c_str());
  fail(format(_("\"%s\" could not be written: %s"), valid_text(path).c_str(), cause.c_str()));
}

std::string export_image(int image, const std::string& stem, const std::string& token) {
  const std::string path = stem + (host::describe_image(image).type <= SampleType::u16 ? ".png" : ".tif");
  save_atomically(image, path, token);
  return path;
}

}  // namespace correlate::gimp
