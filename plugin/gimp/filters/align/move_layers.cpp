#include "filters/align/move_layers.h"

#include "geometry/coverage.h"
#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"

namespace correlate::gimp {
namespace {

void resample(const Move& move) {
  // Without alpha, the corners that a turned layer leaves would be filled with the background colour.
  for (const int layer : with_descendants(move.layer.id))
    if (!gimp_drawable_has_alpha(host::drawable_of(layer)))
      require(gimp_layer_add_alpha(host::layer_of(layer)));
  const Transform::Matrix m = move.pose.matrix();
  require(host::id_of(gimp_item_transform_matrix(host::item_of(move.layer.id), m[0], m[1], m[2], m[3], m[4],
                                                 m[5], m[6], m[7], m[8])) != host::none);
}

}  // namespace

Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas) {
  Rect all = now;
  std::vector<PlacedRect> covers{{now, {}}};
  for (const Move& move : moves) {
    const std::optional<Point> by = move.by_offsets();
    const Transform pose = by ? Transform::translation(spot_of(*by)) : move.pose;
    all = enclosure(all, pose.bounds_of(move.layer.bounds));
    // Resampling makes the outermost pixels translucent.
    covers.push_back({move.layer.bounds.grown(by ? 0 : -2), pose});
  }
  return canvas == Canvas::all ? all : canvas == Canvas::common ? common_area(covers) : now;
}

std::optional<Point> Move::by_offsets() const {
  const std::optional<Transform> whole = pose.snapped(layer.bounds, align::whole_pixel_tolerance);
  return whole && whole->is_shift() ? std::optional(pixel_at(whole->shift())) : std::nullopt;
}

const char* obstacle_to(const Move& move) {
  // Near the horizon of a perspective, a few pixels become any number.
  constexpr std::size_t most_growth = 25, harmless_area = 200'000'000;
  const Rect after = move.pose.bounds_of(move.layer.bounds);
  if (!move.pose.is_affine() &&
      (after.area() > std::max(most_growth * move.layer.bounds.area(), harmless_area) ||
       std::max(after.width, after.height) > GIMP_MAX_IMAGE_SIZE))
    return _("it would be stretched beyond all measure; crop it to the part that the others show");
  for (const int layer : with_descendants(move.layer.id)) {
    if (gimp_item_get_lock_position(host::item_of(layer))) return _("its position is locked");
    if (!move.by_offsets() && gimp_item_get_lock_content(host::item_of(layer)))
      return _("its pixels are locked");
  }
  return nullptr;
}

bool move_layers(int image, std::span<const Move> moves, Canvas canvas,
                 const std::function<void(int)>& moved) {
  const Size size = host::describe_image(image).size;
  const Rect now{0, 0, size.width, size.height}, wanted = fitted_canvas(now, moves, canvas);
  const bool possible = !wanted.empty() && std::max(wanted.width, wanted.height) <= GIMP_MAX_IMAGE_SIZE;

  const Edit edit(image);
  gimp_context_set_transform_direction(GIMP_TRANSFORM_FORWARD);
  gimp_context_set_transform_resize(GIMP_TRANSFORM_RESIZE_ADJUST);
  std::optional<SelectionAside> aside;
  for (int made = 0; const Move& move : moves) {
    const std::optional<Point> by = move.by_offsets();
    if (!by && !aside) aside.emplace(image);
    if (by != Point{})
      host::while_unlinked(move.layer.id, [&] {
        if (!by) return resample(move);
        require(gimp_layer_set_offsets(host::layer_of(move.layer.id), move.layer.bounds.x + by->x,
                                       move.layer.bounds.y + by->y));
      });
    moved(++made);
  }
  aside.reset();
  if (possible && wanted != now)
    require(gimp_image_resize(host::image_of(image), wanted.width, wanted.height, -wanted.x, -wanted.y));
  return possible;
}

}  // namespace correlate::gimp
