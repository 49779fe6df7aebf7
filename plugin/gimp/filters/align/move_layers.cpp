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
  const auto& [turn, shift] = move.pose;
  require(host::id_of(gimp_item_transform_matrix(host::item_of(move.layer.id), turn.real(), -turn.imag(),
                                                 shift.real(), turn.imag(), turn.real(), shift.imag(), 0, 0,
                                                 1)) != host::none);
}

}  // namespace

Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas) {
  Rect all = now;
  std::vector<align::PosedRect> covers{{now, {}}};
  for (const Move& move : moves) {
    const std::optional<Point> by = move.by_offsets();
    const Pose pose = by ? Pose{1, spot_of(*by)} : move.pose;
    all = enclosure(all, pose.bounds_of(move.layer.bounds));
    // Resampling makes the outermost pixels translucent.
    covers.push_back({move.layer.bounds.grown(by ? 0 : -2), pose});
  }
  return canvas == Canvas::all ? all : canvas == Canvas::common ? align::common_area(covers) : now;
}

std::optional<Point> Move::by_offsets() const {
  const std::optional<Pose> whole = pose.snapped(layer.bounds, align::whole_pixel_tolerance);
  return whole && whole->is_shift() ? std::optional(pixel_at(whole->shift)) : std::nullopt;
}

const char* obstacle_to(const Move& move) {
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
