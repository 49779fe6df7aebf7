#include "filters/map/map_layer.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/images.h"

namespace correlate::gimp {
namespace {

host::Drawable painted_layer(const ScoreMap& map, Output output, int image, const std::string& name,
                             const RowsMoved& moved) {
  const host::Image format = host::describe_image(image);
  const host::Drawable layer =
      host::describe_drawable(host::new_layer(image, name, map.placements().size(), output != Output::values))
          .value();
  write_samples(layer,
                map_painter(map, output,
                            {format.model == host::Model::gray ? 1 : 3, format.type,
                             format.linear ? Encoding{} : srgb_encoding}),
                moved);
  return layer;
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

host::Drawable in_new_image(const host::Image& format, const ScoreMap& map, Output output, Point offset,
                            const std::string& name, const RowsMoved& moved) {
  OwnedImage image(new_image(format));
  const host::Drawable layer = painted_layer(map, output, image.id(), name, moved);
  insert_above(layer, offset, host::none);
  image.release();
  return layer;
}

}  // namespace

host::Drawable add_map_layer(const ScoreMap& map, Output output, const host::Drawable& scene, Point offset,
                             const std::string& name, const RowsMoved& moved) {
  const host::Image format = host::describe_image(scene.image);
  if (output == Output::values && format.type != SampleType::f32)
    return in_new_image({format.size, host::Model::gray, SampleType::f32, true}, map, output, offset, name,
                        moved);
  if (format.model == host::Model::indexed)
    return in_new_image({format.size, host::Model::rgb, SampleType::u8, false}, map, output, offset, name,
                        moved);
  const host::Drawable layer = painted_layer(map, output, scene.image, name, moved);
  insert_above(layer, offset, layer_behind(scene.id));
  return layer;
}

}  // namespace correlate::gimp
