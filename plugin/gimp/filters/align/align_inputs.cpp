#include "filters/align/align_inputs.h"

#include <set>

#include "filters/inputs.h"
#include "handles.h"
#include "host/editing.h"
#include "jobs/limits.h"

namespace correlate::gimp {
namespace {

enum class Which { visible, all, selected };

std::set<int> layers_meant(Which which, const Call& call) {
  std::set<int> meant;
  if (which == Which::selected) {
    for (const int drawable : host::with_linked(call.image, call.drawables))
      if (host::describe_drawable(drawable)) meant.insert(top_level_of(layer_behind(drawable)));
    return meant;
  }
  for (const int layer : host::layers_of(call.image))
    if (which == Which::all || gimp_item_get_visible(host::item_of(layer))) meant.insert(layer);
  return meant;
}

int given_reference(const Call& call) {
  const int given = std::get<int>(call.arguments.at("reference"));
  if (given == host::none) return given;
  const std::optional<host::Drawable> found = host::describe_drawable(given);
  if (found && found->image == call.image &&
      std::ranges::count(host::layers_of(call.image), top_level_of(layer_behind(given))) > 0)
    return layer_behind(given);
  // The last one may belong to the image that the filter was last used on.
  if (call.mode == RunMode::repeated) return host::none;
  refuse(_("The reference is not a layer of this image. Choose another, or none (-1) for the lowest layer."));
}

}  // namespace

AlignInputs::AlignInputs(const Procedure& procedure, const Call& call)
    : AlignInputs(
          procedure, call, AlignSettings(procedure, call.arguments),
          _("There is nothing to align: it takes two layers or more. Add layers with File > Open as Layers, "
            "or "
            "make more of them visible or selected. A group moves as one, so take its layers out to align "
            "them.")) {
  if (options.arrangement == align::Arrangement::stack) feature = selection_on(layers[reference]);
  if (feature) feature = intersection(*feature, layers[reference].bounds);
}

AlignInputs::AlignInputs(const Procedure& procedure, const Call& call, const AlignSettings& settings,
                         const char* if_too_few, LeftOut is_left_out)
    : AlignSettings(settings), image(host::describe_image(call.image)) {
  const std::set<int> meant = layers_meant(procedure.choice<Which>(call.arguments, "layers"), call);
  const int given = given_reference(call);
  if (host::id_of(gimp_image_get_floating_sel(host::image_of(call.image))) != host::none)
    fail(_("The image has a floating selection. Anchor it, or make it a layer of its own."));

  // A reference within a group stands for that group, which stays where it is.
  const int holder = given == host::none ? host::none : top_level_of(given);
  std::vector<host::Drawable> candidates;
  for (const int layer : host::layers_of(call.image))
    if (layer == holder || meant.contains(layer))
      candidates.push_back(host::describe_drawable(layer == holder ? given : layer).value());
  for (const host::Drawable& layer : candidates) {
    if (layer.id != given && is_left_out != nullptr && is_left_out(layer, candidates)) continue;
    if (layer.id == given || given == host::none) reference = static_cast<int>(layers.size());
    layers.push_back(layer);
  }
  if (layers.size() < 2) fail(if_too_few);

  // Two layers are held as floats, with weights and at every level, while a third is read.
  const host::Drawable& largest =
      *std::ranges::max_element(layers, {}, [](const host::Drawable& layer) { return layer.bounds.area(); });
  check_size(largest.bounds.size());
  check_memory(bytes_to_read(largest, largest.bounds.size()) + 16 * largest.bounds.area());
}

bool AlignInputs::measures_as(const AlignInputs& other) const {
  const auto terms = [](const AlignInputs& inputs) {
    return std::tie(inputs.options, inputs.reference, inputs.feature, inputs.device);
  };
  return terms(*this) == terms(other) &&
         std::ranges::equal(layers, other.layers, [](const host::Drawable& a, const host::Drawable& b) {
           return a.id == b.id && a.bounds == b.bounds;
         });
}

align::Layers AlignInputs::describe() const {
  align::Layers described;
  for (const host::Drawable& layer : layers) described.places.push_back(layer.bounds);
  described.reference = reference;
  if (const host::Drawable& own = layers[reference]; feature) {
    described.feature = feature->moved(-own.bounds.x, -own.bounds.y);
    described.feature_weights = read_selection(own.image, *feature, [](double) {});
  }
  return described;
}

void AlignInputs::check_unchanged(int index) const {
  const host::Drawable& then = layers[index];
  const std::optional<host::Drawable> now = host::describe_drawable(then.id);
  const auto layout = [](const host::Drawable& layer, const host::Image& of) {
    return std::tie(layer.bounds, layer.components, layer.mask, of.model, of.type, of.linear);
  };
  require_unchanged(then, now && layout(*now, host::describe_image(then.image)) == layout(then, image));
}

const char* AlignInputs::obstacle_to(const Move& move) const {
  for (const int layer : with_descendants(layers[move.index].id)) {
    const bool own = layer == layers[move.index].id;
    if (gimp_item_get_lock_position(host::item_of(layer)))
      return own ? _("its position is locked") : _("the position of a layer within it is locked");
    if (!move.by_offsets() && gimp_item_get_lock_content(host::item_of(layer)))
      return own ? _("its pixels are locked") : _("the pixels of a layer within it are locked");
  }
  return nullptr;
}

Layer AlignInputs::read(int index, const Rect& area, const RowsMoved& moved, Allocator allocator) const {
  check_unchanged(index);
  return Source(layers[index], layers[index].image).read(area, moved, allocator);
}

}  // namespace correlate::gimp
