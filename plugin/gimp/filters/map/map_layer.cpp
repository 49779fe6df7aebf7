#include "filters/map/map_layer.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/images.h"

namespace correlate::gimp {
namespace {

host::Drawable layer_of_map(const ScoreMap& map, Output output, int image, const std::string& name,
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

host::Drawable in_new_image(const host::Image& format, const ScoreMap& map, Output output, Point offset,
                            const std::string& name, const RowsMoved& moved) {
  OwnedImage image(new_image(format));
  const host::Drawable layer = layer_of_map(map, output, image.id(), name, moved);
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
  const host::Drawable layer = layer_of_map(map, output, scene.image, name, moved);
  insert_above(layer, offset, layer_behind(scene.id));
  return layer;
}

}  // namespace correlate::gimp
