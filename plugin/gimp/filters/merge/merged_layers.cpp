#include "filters/merge/merged_layers.h"

#include "filters/merge/provenance.h"
#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/images.h"
#include "jobs/merge_wording.h"

namespace correlate::gimp {

MergedLayers::MergedLayers(const MergeInputs& inputs)
    : inputs_(inputs), image_(inputs.layers[0].image), result_(spool_, 0) {}

merge::Sinks MergedLayers::sinks(const Layout& layout) {
  layout_ = layout;
  const std::size_t pixel_bytes = (layout_.stack.colours + 1) * sample_size(layout_.result_format().type);
  spool_.begin(layout_.area.area() * pixel_bytes);
  result_ = {spool_, pixel_bytes};
  if (!inputs_.with_masks) return {std::bind_front(&SpooledPicture::add, &result_)};
  copies_.assign(layout_.members.size(), {result_, {spool_, sizeof(std::uint16_t)}});
  return {[](const Rect&, const std::byte*) {},
          [this](int frame, const Rect& tile, const std::byte* samples, const std::uint16_t* mask) {
            copies_[frame].pixels.add(tile, samples);
            if (mask != nullptr) copies_[frame].mask.add(tile, reinterpret_cast<const std::byte*>(mask));
          }};
}

int MergedLayers::layer_from(const SpooledPicture& picture, const Rect& bounds, const std::string& name,
                             const RowsMoved& moved) const {
  const int layer = host::new_layer(image_, name, bounds.size(), true);
  write_samples(
      host::describe_drawable(layer).value(),
      [&](const Rect& strip, std::byte* samples) { picture.read(strip.moved(bounds.x, bounds.y), samples); },
      moved);
  require(
      gimp_layer_set_offsets(host::layer_of(layer), layout_.area.x + bounds.x, layout_.area.y + bounds.y));
  return layer;
}

int MergedLayers::masked_copy(int frame, const RowsMoved& moved) const {
  const Rect bounds = layout_.stack.bounds_of(frame);
  const Copy& copy = copies_[frame];
  const int id =
      layer_from(copy.pixels, bounds, name_of_copy(inputs_.layers[layout_.members[frame]].name), moved);
  const auto layer = host::layer_of(id);
  const auto mask = gimp_layer_create_mask(layer, GIMP_ADD_MASK_WHITE);
  if (layout_.chooses_by_channel()) {
    gimp_layer_set_mode(layer, layout_.recipe.method == merge::Method::lighten ? GIMP_LAYER_MODE_LIGHTEN_ONLY
                                                                               : GIMP_LAYER_MODE_DARKEN_ONLY);
    gimp_layer_set_composite_mode(layer, GIMP_LAYER_COMPOSITE_UNION);
  } else {
    const host::Drawable target = host::describe_drawable(host::id_of(mask)).value();
    const auto paint = [&](const Rect& strip, std::byte* samples) {
      std::vector<std::uint16_t> shares(strip.area());
      copy.mask.read(strip.moved(bounds.x, bounds.y), reinterpret_cast<std::byte*>(shares.data()));
      with_sample_type(target.type, [&]<typename Sample>(Sample) {
        std::ranges::transform(shares, reinterpret_cast<Sample*>(samples),
                               [](int share) { return to_sample<Sample>(share / 65535.0); });
      });
    };
    write_samples(target, paint, [](double) {});
    // In linear light, the steps of an 8-bit mask would show between exposures.
    gimp_layer_set_composite_space(layer, GIMP_LAYER_COLOR_SPACE_RGB_PERCEPTUAL);
  }
  require(gimp_layer_add_mask(layer, mask));
  return id;
}

int MergedLayers::install_in_new_image(const Rect& canvas, bool for_viewing, const RowsMoved& moved) {
  OwnedImage owned(new_image_for_light(image_, canvas.size()));
  image_ = owned.id();
  const auto image = host::image_of(image_);
  const int layer = layer_from(result_, layout_.stack.canvas(), layout_.name, moved);
  gimp_image_undo_disable(image);
  require(
      gimp_layer_set_offsets(host::layer_of(layer), layout_.area.x - canvas.x, layout_.area.y - canvas.y) &&
      gimp_image_insert_layer(image, host::layer_of(layer), host::layer_of(host::none), 0));
  gimp_image_undo_enable(image);
  owned.release();
  if (for_viewing) gimp_display_new(image);
  return layer;
}

// Whether the result is sure to hide all of that part of the canvas.
bool MergedLayers::covers(const Rect& part) const {
  const Rect own = part.moved(-layout_.area.x, -layout_.area.y);
  return part.empty() || (layout_.crop && layout_.crop->contains(own)) ||
         (layout_.stack.frames[layout_.stack.reference].warp.whole_pixel_shift() &&
          layout_.stack.bounds_of(layout_.stack.reference).contains(own));
}

int MergedLayers::install(const std::optional<Rect>& crop, bool for_viewing, const RowsMoved& moved) {
  const std::string& name = layout_.name;
  const Rect now = host::describe_image(image_).canvas(),
             wanted = (layout_.crop = crop) ? crop->moved(layout_.area.x, layout_.area.y)
                      : layout_.projected   ? layout_.area
                      : layout_.recipe.method == merge::Method::seams ? enclosure(now, layout_.area)
                                                                      : now;
  if (layout_.recipe.method == merge::Method::hdr && !inputs_.holds_light())
    return install_in_new_image(crop ? wanted : layout_.area, for_viewing, moved);
  std::vector<int> copies;
  copies.reserve(copies_.size());
  for (int frame = 0; frame < std::ssize(copies_); ++frame)
    copies.push_back(masked_copy(
        frame, [&](double done) { moved((frame + done) / static_cast<double>(copies_.size())); }));
  const int top =
      inputs_.with_masks ? host::new_group(image_) : layer_from(result_, layout_.stack.canvas(), name, moved);
  gimp_item_set_name(host::item_of(top), name.c_str());
  std::vector<host::Drawable> sources(layout_.members.size());
  std::ranges::transform(layout_.members, sources.begin(), [&](int index) { return inputs_.layers[index]; });
  record_sources(top, sources);
  const auto image = host::image_of(image_);
  {
    const Edit edit(image_);
    require(gimp_image_insert_layer(image, host::layer_of(top), host::layer_of(host::none), 0));
    for (const int copy : copies)
      require(gimp_image_insert_layer(image, host::layer_of(copy), host::layer_of(top), 0));
    for (const host::Drawable& source : sources)
      if (for_viewing && !covers(intersection(source.bounds, wanted)))
        gimp_item_set_visible(host::item_of(source.id), FALSE);
    if (std::max(wanted.width, wanted.height) <= GIMP_MAX_IMAGE_SIZE) set_canvas(image_, wanted);
  }
  if (for_viewing) host::choose_items(image_, {{top}, {}});
  return top;
}

}  // namespace correlate::gimp
