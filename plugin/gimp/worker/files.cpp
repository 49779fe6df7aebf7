#include "worker/files.h"

#include <glib/gstdio.h>

#include "handles.h"
#include "host/gimp_enums.h"
#include "worker/file_formats.h"

namespace correlate::gimp {
namespace {

int opened(const std::string& path) {
  if (!g_file_test(path.c_str(), G_FILE_TEST_EXISTS)) fail(_("There is no such file."));
  const int image = host::load_image(path);
  if (image == host::none) fail(format(_("GIMP cannot open the file: %s"), host::last_error().c_str()));
  return image;
}

bool looks_as_stored(int layer, Size canvas) {
  const host::Drawable drawable = host::describe_drawable(layer).value();
  return drawable.bounds == Rect{0, 0, canvas.width, canvas.height} && !drawable.filtered &&
         !gimp_item_is_group(host::item_of(layer)) && gimp_item_get_visible(host::item_of(layer)) &&
         gimp_layer_get_opacity(host::layer_of(layer)) == 100;
}

}  // namespace

Picture::Picture(const std::string& path, const Reporter& reporter) : image(opened(path)) {
  const auto handle = host::image_of(image.id());
  gimp_image_undo_disable(handle);
  gimp_selection_none(handle);
  const std::vector<int> layers = host::layers_of(image.id());
  const Size size = host::describe_image(image.id()).size;
  // GIMP opens pages as layers.
  if (layers.size() > 1 && g_regex_match_simple(R"(\.(pdf|tiff?|gif)$)", path.c_str(),
                                                GRegexCompileFlags(G_REGEX_CASELESS | G_REGEX_RAW), {}))
    reporter.note(format(_("\"%s\" has several pages, and one hides the others. Give each page as a file."),
                         valid_text(path).c_str()));
  if (layers.size() == 1 && looks_as_stored(layers[0], size)) {
    layer = layers[0];
  } else {
    if (std::ranges::none_of(layers, [](int one) { return gimp_item_get_visible(host::item_of(one)); }))
      fail(_("The file has no visible layer."));
    layer = host::id_of(gimp_image_merge_visible_layers(handle, GIMP_CLIP_TO_IMAGE));
    require(layer != host::none);
    gimp_layer_resize_to_image_size(host::layer_of(layer));
  }
  gimp_item_set_lock_position(host::item_of(layer), FALSE);
  gimp_item_set_lock_content(host::item_of(layer), FALSE);
}

void save_atomically(int image, const std::string& path, const Reporter& reporter) {
  const FileFormat& kind = *format_of(path);
  if (!kind.has_floats && host::describe_image(image).type >= SampleType::half)
    reporter.note(_("This file format cuts off values below 0 and above 1. A .tif file keeps them."));
  if (!kind.has_alpha) require(host::id_of(gimp_image_flatten(host::image_of(image))) != host::none);
  const std::string draft = draft_of(path, reporter.token());
  const bool saved = host::save_image(image, draft, kind.exporter);
  if (saved && g_rename(draft.c_str(), path.c_str()) == 0) return;
  const std::string cause = saved ? g_strerror(errno) : host::last_error();
  g_remove(draft.c_str());
  fail(format(_("\"%s\" could not be written: %s"), valid_text(path).c_str(), cause.c_str()));
}

std::string export_image(int image, const std::string& stem, const Reporter& reporter) {
  const std::string path = stem + (host::describe_image(image).type <= SampleType::u16 ? ".png" : ".tif");
  save_atomically(image, path, reporter);
  return path;
}

}  // namespace correlate::gimp
