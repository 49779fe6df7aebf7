#include "filters/inputs.h"

#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/images.h"
#include "jobs/procedures.h"
#include "jobs/wording.h"
#include "platform/host_memory.h"

namespace correlate::gimp {
namespace {

// The last pattern, the selection, or else a smaller layer of the image.
int likely_pattern(const Call& call) {
  const auto scene = host::describe_drawable(call.drawables.size() == 1 ? call.drawables[0] : host::none);
  if (!scene) return host::none;
  const auto last = host::describe_drawable(std::get<int>(call.arguments.at("pattern")));
  const std::optional<Rect> selection = selection_bounds(call.image);
  // A selection with little room for the last pattern is a new pattern rather than a place to search.
  if (last && last->id != scene->id &&
      (!selection || (last->image == call.image && selection->area() > 4 * last->bounds.area())))
    return last->id;
  if (selection) return host::none;
  host::Drawable smallest = *scene;
  for (const int layer : host::layers_of(call.image))
    if (const auto other = host::describe_drawable(layer); other->bounds.area() < smallest.bounds.area())
      smallest = *other;
  return smallest.id == scene->id ? host::none : smallest.id;
}

// The picture as it is seen, in a copy of the image, without the pattern's layer.
int visible_picture(int copy, const Roles& roles) {
  const auto image = host::image_of(copy);
  gimp_image_undo_disable(image);
  if (roles.pattern && roles.pattern->image == roles.scene.image &&
      gimp_item_is_layer(host::item_of(roles.pattern->id))) {
    int twin = host::none;
    for (const int position : stacking_path(roles.scene.image, roles.pattern->id))
      twin = (twin == host::none ? host::layers_of(copy) : host::children_of(twin)).at(position);
    require(gimp_item_set_visible(host::item_of(twin), FALSE));
  }
  const int picture = host::id_of(gimp_layer_new_from_visible(image, image, ""));
  require(picture != host::none &&
          gimp_image_insert_layer(image, host::layer_of(picture), host::layer_of(host::none), 0));
  return picture;
}

}  // namespace

host::Drawable chosen_drawable(const Call& call, int id) {
  const auto drawable = host::describe_drawable(id);
  if (!drawable) refuse(_("There is no layer to search. Select one layer, or pass one drawable."));
  if (drawable->image != call.image)
    refuse(format(_("\"%s\" belongs to another image. Pass the image that the scene is in."),
                  drawable->name.c_str()));
  return *drawable;
}

std::optional<Rect> selection_on(const host::Drawable& drawable) {
  const std::optional<Rect> selection = selection_bounds(drawable.image);
  if (selection && intersection(*selection, drawable.bounds).empty())
    fail(format(_("The selection misses \"%s\". Select a part of that layer, or select none."),
                drawable.name.c_str()));
  return selection;
}

Roles::Roles(const Call& call) {
  const bool merged =
      call.arguments.contains("sample-merged") && call.arguments.at("sample-merged") != Value(0);
  if (call.drawables.size() > 2 && !merged)
    refuse(_(
        "More than two layers are selected. Select the layer to search, or that and the pattern above it."));
  scene = chosen_drawable(call, call.drawables.empty() ? host::none : call.drawables[0]);
  const int given = std::get<int>(call.arguments.at("pattern"));
  pattern = host::describe_drawable(given);
  if (given != host::none && !pattern)
    refuse(
        _("The pattern is not a layer or channel of an open image. Choose another pattern, or none (-1)."));

  if (call.drawables.size() == 2 && !(merged && pattern)) {
    host::Drawable other = chosen_drawable(call, call.drawables[1]);
    if (pattern ? given == scene.id
                : stacking_path(call.image, scene.id) < stacking_path(call.image, other.id))
      std::swap(scene, other);
    if (pattern && given != other.id)
      refuse(
          _("Two layers are selected, and the pattern is neither of them. Select only the layer to search."));
    pattern = other;
  }

  if (merged) {
    const host::Image image = host::describe_image(call.image);
    scene = {.image = call.image,
             .name = _("the visible picture"),
             .bounds = {0, 0, image.size.width, image.size.height},
             .components = image.model == host::Model::gray ? 2 : 4,
             .type = image.type};
  }
  selection = selection_on(scene);
}

SearchSource Roles::source() const {
  return {scene.bounds.size(), pattern_size(), searched_area({scene.bounds.x, scene.bounds.y}),
          bytes_to_read(), std::bind_front(read_inputs, std::cref(*this))};
}

Size Roles::pattern_size() const {
  return (pattern ? pattern->bounds : intersection(selection.value_or(scene.bounds), scene.bounds)).size();
}

std::size_t Roles::bytes_to_read() const {
  const bool separate = pattern ? pattern->id != scene.id : selection.has_value();
  return gimp::bytes_to_read(scene, scene.bounds.size()) +
         (separate ? gimp::bytes_to_read(pattern.value_or(scene), pattern_size()) : 0);
}

std::optional<Rect> Roles::searched_area(Point origin) const {
  return pattern && selection ? std::optional(selection->moved(-origin.x, -origin.y)) : std::nullopt;
}

const char* selection_limits_message() {
  return _("The selection limits the search; select none to search everywhere.");
}

Values likely_arguments(const Procedure& procedure, Call call) {
  if (procedure.name == graft_name)
    call.arguments["area"] = selection_bounds(call.image) ? "selection" : "changes";
  if (!call.arguments.contains("pattern")) return call.arguments;
  call.arguments["pattern"] = likely_pattern(call);
  try {
    const Roles roles(call);
    // A pattern that must lie wholly inside would leave next to no map.
    const Size scene = roles.scene.bounds.size(), pattern = roles.pattern_size();
    const bool cramped = 4 * std::abs(scene.width - pattern.width) < scene.width ||
                         4 * std::abs(scene.height - pattern.height) < scene.height;
    const bool untouched = std::ranges::all_of(procedure.opening_settings(), [&](const auto& setting) {
      return call.arguments.at(setting.first) == setting.second;
    });
    if (procedure.name == map_name && cramped && untouched)
      call.arguments["min-overlap"] = procedure.argument("min-overlap").default_value();
  } catch (const Refusal&) {
    // The preview says why.
    return call.arguments;
  }
  return call.arguments;
}

Inputs read_inputs(const Roles& roles, const RowsMoved& moved, Allocator allocator) {
  const double share = static_cast<double>(bytes_to_read(roles.scene, roles.scene.bounds.size())) /
                       static_cast<double>(roles.bytes_to_read());
  const RowsMoved pattern_moved = [&](double done) { moved(share + (1 - share) * done); };
  const bool merged = roles.scene.id == host::none;
  const OwnedImage copy(merged ? host::id_of(gimp_image_duplicate(host::image_of(roles.scene.image)))
                               : host::none);
  const host::Drawable stored =
      merged ? host::describe_drawable(visible_picture(copy.id(), roles)).value() : roles.scene;
  const Source scene(stored, stored.image);
  Inputs inputs;
  inputs.origin = {scene.bounds().x, scene.bounds().y};
  inputs.searched = roles.searched_area(inputs.origin);
  inputs.scene = inputs.pattern =
      scene.read(scene.bounds(), [&](double done) { moved(share * done); }, allocator);
  if (roles.pattern && roles.pattern->id != roles.scene.id) {
    const Source pattern(*roles.pattern, roles.scene.image);
    inputs.pattern = pattern.read(pattern.bounds(), pattern_moved, allocator);
  } else if (!roles.pattern && roles.selection) {
    const Rect area = intersection(*roles.selection, scene.bounds());
    inputs.pattern = scene.read(area, pattern_moved);
    inputs.cut_from = Point{area.x - inputs.origin.x, area.y - inputs.origin.y};
    inputs.pattern.selection = read_selection(roles.scene.image, area, pattern_moved);
  }
  return inputs;
}

}  // namespace correlate::gimp
