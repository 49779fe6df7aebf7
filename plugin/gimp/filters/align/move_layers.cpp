#include "filters/align/move_layers.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"

namespace correlate::gimp {
namespace {

// While it lasts, GIMP changes whole layers, whatever the user has selected or set in its tools.
class GimpTransforms {
 public:
  explicit GimpTransforms(int image) : whole_(image) {
    gimp_context_set_transform_direction(GIMP_TRANSFORM_FORWARD);
    gimp_context_set_transform_resize(GIMP_TRANSFORM_RESIZE_ADJUST);
  }

  // For the layers that only GIMP can transform.
  void apply(int id, const Move& move) const {
    // Without alpha, the corners that a turned layer leaves would be filled with the background colour.
    for (const int layer : with_descendants(id))
      if (!gimp_drawable_has_alpha(host::drawable_of(layer)))
        require(gimp_layer_add_alpha(host::layer_of(layer)));
    const Transform::Matrix m = move.exact().value_or(move.warp.nearest_homography()).matrix();
    require(host::id_of(gimp_item_transform_matrix(host::item_of(id), m[0], m[1], m[2], m[3], m[4], m[5],
                                                   m[6], m[7], m[8])) != host::none);
  }

 private:
  DefaultContext context_;
  WholeDrawables whole_;
};

}  // namespace

void move_layers(const AlignInputs& inputs, std::span<const Move> moves, ResampledLayers& resampled,
                 const Rect& canvas, const std::function<void(double)>& moved) {
  const int image = inputs.layers[0].image;
  const Edit edit(image);
  std::optional<GimpTransforms> transforms;
  for (int made = 0; const Move& move : moves) {
    const int id = inputs.layers[move.index].id;
    const std::optional<Point> by = move.by_offsets();
    if (!by && !transforms) transforms.emplace(image);
    if (by != Point{})
      host::while_unlinked(id, [&] {
        if (resampled.has(move)) return resampled.install(move, [&](double share) { moved(made + share); });
        if (!by) return transforms->apply(id, move);
        require(gimp_layer_set_offsets(host::layer_of(id), move.place.x + by->x, move.place.y + by->y));
      });
    moved(++made);
  }
  transforms.reset();
  set_canvas(image, canvas);
}

}  // namespace correlate::gimp
