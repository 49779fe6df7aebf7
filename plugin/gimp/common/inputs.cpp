#include "common/inputs.h"

#include "common/wording.h"

namespace correlate::gimp {
namespace {

[[noreturn]] void refuse(const std::string& message) {
  throw Refusal(Refusal::Kind::bad_call, message);
}

host::Drawable chosen_drawable(const Call& call, int id) {
  const auto drawable = host::describe_drawable(id);
  if (!drawable) refuse(_("There is no layer to search. Select one layer, or pass one drawable."));
  if (drawable->image != call.image)
    refuse(format(_("\"%s\" belongs to another image. Pass the image that the scene is in."),
                  drawable->name.c_str()));
  return *drawable;
}

}  // namespace

Roles::Roles(const Call& call) {
  if (call.drawables.size() > 2)
    refuse(_(
        "More than two layers are selected. Select the layer to search, or that and the pattern above it."));
  scene = chosen_drawable(call, call.drawables.empty() ? host::none : call.drawables[0]);
  const int given = std::get<int>(call.arguments.at("pattern"));
  pattern = host::describe_drawable(given);
  if (given != host::none && !pattern)
    refuse(
        _("The pattern is not a layer or channel of an open image. Choose another pattern, or none (-1)."));

  if (call.drawables.size() == 2) {
    host::Drawable other = chosen_drawable(call, call.drawables[1]);
    if (pattern ? given == scene.id : host::stacking_path(scene.id) < host::stacking_path(other.id))
      std::swap(scene, other);
    if (pattern && given != other.id)
      refuse(
          _("Two layers are selected, and the pattern is neither of them. Select only the layer to search."));
    pattern = other;
  }

  selection = host::selection_bounds(call.image);
  if (selection && intersection(*selection, scene.bounds).empty())
    throw Refusal(Refusal::Kind::failed,
                  format(_("The selection misses \"%s\". Select a part of that layer, or select none."),
                         scene.name.c_str()));
}

Size Roles::pattern_size() const {
  return (pattern ? pattern->bounds : intersection(selection.value_or(scene.bounds), scene.bounds)).size();
}

std::size_t Roles::bytes_to_read() const {
  const bool separate = pattern ? pattern->id != scene.id : selection.has_value();
  return gimp::bytes_to_read(scene, scene.bounds.size()) +
         (separate ? gimp::bytes_to_read(pattern.value_or(scene), pattern_size()) : 0);
}

Inputs read_inputs(const Roles& roles, const RowsMoved& moved) {
  const double share = static_cast<double>(bytes_to_read(roles.scene, roles.scene.bounds.size())) /
                       static_cast<double>(roles.bytes_to_read());
  const RowsMoved pattern_moved = [&](double done) { moved(share + (1 - share) * done); };
  const Source scene(roles.scene, roles.scene.image);
  Inputs inputs;
  inputs.origin = {scene.bounds().x, scene.bounds().y};
  inputs.scene = inputs.pattern = scene.read(scene.bounds(), [&](double done) { moved(share * done); });
  if (roles.pattern && roles.pattern->id != roles.scene.id) {
    const Source pattern(*roles.pattern, roles.scene.image);
    inputs.pattern = pattern.read(pattern.bounds(), pattern_moved);
  } else if (!roles.pattern && roles.selection) {
    const Rect area = intersection(*roles.selection, scene.bounds());
    inputs.pattern = scene.read(area, pattern_moved);
    inputs.pattern.selection = read_samples(
        host::describe_drawable(host::selection_of(roles.scene.image)).value(), area, pattern_moved);
  }
  return inputs;
}

}  // namespace correlate::gimp
