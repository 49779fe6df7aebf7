#include "filters/find/mark_matches.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/painted_layer.h"

namespace correlate::gimp {

// One channel with all the shapes, since each call to select would redraw the selection's outline.
void select_matches(int image, const find::Shape& shape, std::span<const Transform> poses) {
  const Size size = host::describe_image(image).size;
  const host::Drawable channel = host::describe_drawable(host::new_channel(image, size)).value();
  const DefaultContext context;
  require(gimp_context_set_default_colors() &&
          gimp_drawable_fill(host::drawable_of(channel.id), GIMP_FILL_FOREGROUND));
  std::vector<Rect> marked(poses.size());
  std::ranges::transform(poses, marked.begin(), std::bind_front(&find::Shape::bounds_at, &shape));
  write_raster(
      channel, {0, 0, size.width, size.height}, [&](const Rect& part) { return shape.drawn(poses, part); },
      [](double) {}, marked);

  const Edit edit(image);
  require(gimp_image_insert_channel(host::image_of(image), host::channel_of(channel.id),
                                    host::channel_of(host::none), 0));
  const bool selected =
      gimp_image_select_item(host::image_of(image), GIMP_CHANNEL_OP_REPLACE, host::item_of(channel.id));
  gimp_image_remove_channel(host::image_of(image), host::channel_of(channel.id));
  require(selected);
}

void outline_matches(int image, const find::Shape& shape, std::span<const Transform> poses) {
  const std::vector<Spot> outline = shape.outline();
  std::vector<std::vector<double>> strokes;
  for (const Transform& pose : poses) {
    std::vector<double>& stroke = strokes.emplace_back();
    // An anchor with both of its handles on it is a corner.
    for (const Spot corner : outline)
      for (int i = 0; i < 3; ++i) stroke.insert(stroke.end(), {pose(corner).real(), pose(corner).imag()});
  }
  const Edit edit(image);
  host::add_path(image, _("Matches"), strokes);
}

}  // namespace correlate::gimp
