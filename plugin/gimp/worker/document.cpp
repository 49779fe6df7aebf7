#include "worker/document.h"

#include "core/parallel.h"
#include "host/gimp_enums.h"
#include "host/pixel_transfer.h"

namespace correlate::gimp {
namespace {

std::unique_ptr<OwnedImage> opened(const std::string& path) {
  const int image = host::load_image(path);
  if (image == host::none) fail(format(_("GIMP cannot open the file: %s"), host::last_error().c_str()));
  gimp_image_undo_disable(host::image_of(image));
  gimp_selection_none(host::image_of(image));
  return std::make_unique<OwnedImage>(image);
}

bool looks_as_stored(int layer, Size canvas) {
  const host::Drawable drawable = host::describe_drawable(layer).value();
  return drawable.bounds == Rect{0, 0, canvas.width, canvas.height} && !drawable.filtered &&
         !gimp_item_is_group(host::item_of(layer)) && gimp_item_get_visible(host::item_of(layer)) &&
         gimp_layer_get_opacity(host::layer_of(layer)) == 100;
}

Picture as_it_looks(std::unique_ptr<OwnedImage> image) {
  const std::vector<int> layers = host::layers_of(image->id());
  int layer = layers.empty() ? host::none : layers[0];
  if (layers.size() != 1 || !looks_as_stored(layer, host::describe_image(image->id()).size)) {
    if (std::ranges::none_of(layers, [](int one) { return gimp_item_get_visible(host::item_of(one)); }))
      fail(_("The file has no visible layer."));
    layer = host::id_of(gimp_image_merge_visible_layers(host::image_of(image->id()), GIMP_CLIP_TO_IMAGE));
    require(layer != host::none);
    gimp_layer_resize_to_image_size(host::layer_of(layer));
  }
  gimp_item_set_lock_position(host::item_of(layer), FALSE);
  gimp_item_set_lock_content(host::item_of(layer), FALSE);
  return {std::move(image), layer};
}

// Whatever the file says of its place on some page.
Picture its_own_pixels(std::unique_ptr<OwnedImage> image) {
  require(gimp_image_resize_to_layers(host::image_of(image->id())));
  return as_it_looks(std::move(image));
}

void turn_upright(int image, int orientation) {
  // The versions of GIMP name these differently.
  constexpr auto quarter = static_cast<GimpRotationType>(0),
                 three_quarters = static_cast<GimpRotationType>(2);
  const auto handle = host::image_of(image);
  if (orientation > 4) require(gimp_image_rotate(handle, orientation == 8 ? three_quarters : quarter));
  if (orientation == 2 || orientation == 3 || orientation == 5)
    require(gimp_image_flip(handle, GIMP_ORIENTATION_HORIZONTAL));
  if (orientation == 3 || orientation == 4 || orientation == 7)
    require(gimp_image_flip(handle, GIMP_ORIENTATION_VERTICAL));
}

// The picture is upright by now, and libgimp itself has no call to say so.
void attach_metadata(int image, const std::string& path) {
  using Metadata = std::unique_ptr<GimpMetadata, void (*)(gpointer)>;
  g_autoptr(GFile) file = g_file_new_for_path(path.c_str());
  const Metadata stored(gimp_metadata_load_from_file(file, nullptr), g_object_unref);
  if (!stored) return;
  g_autoptr(GRegex) orientation = g_regex_new(R"(\.Orientation">\K\d)", G_REGEX_RAW, {}, nullptr);
  const std::string text = taken(gimp_metadata_serialize(stored.get()));
  const Metadata upright(
      gimp_metadata_deserialize(
          taken(g_regex_replace_literal(orientation, text.c_str(), -1, 0, "1", {}, nullptr)).c_str()),
      g_object_unref);
  if (upright) gimp_image_set_metadata(host::image_of(image), upright.get());
}

Picture from_tiff(const std::string& path, std::uint64_t directory, bool with_metadata) {
  const TiffPage page = read_tiff_page(path, directory);
  const Layer& pixels = page.pixels;
  GimpColorProfile* profile = page.profile.empty() ? nullptr
                                                   : gimp_color_profile_new_from_icc_profile(
                                                         page.profile.data(), page.profile.size(), nullptr);
  const std::unique_ptr<GimpColorProfile, void (*)(gpointer)> holder(profile, g_object_unref);
  const bool grey = pixels.colours() == 1,
             fits = profile != nullptr &&
                    (grey ? gimp_color_profile_is_gray(profile) : gimp_color_profile_is_rgb(profile));
  auto image = std::make_unique<OwnedImage>(
      new_image({pixels.size, grey ? host::Model::gray : host::Model::rgb, pixels.pixels.type,
                 fits ? gimp_color_profile_is_linear(profile) != FALSE : false}));
  const auto handle = host::image_of(image->id());
  gimp_image_undo_disable(handle);
  if (fits) gimp_image_set_color_profile(handle, profile);
  const auto allowed = [](double resolution) {
    return resolution >= GIMP_MIN_RESOLUTION && resolution <= GIMP_MAX_RESOLUTION;
  };
  if (allowed(page.across) && allowed(page.down)) gimp_image_set_resolution(handle, page.across, page.down);
  const int layer = host::new_layer(image->id(), "", pixels.size, pixels.has_alpha());
  const std::size_t row = pixels.size.width * sample_size(pixels.pixels.type) * pixels.components;
  write_samples(
      host::describe_drawable(layer).value(),
      [&](const Rect& strip, std::byte* to) {
        copy_bytes(to, pixels.pixels.data.get() + strip.y * row, strip.height * row);
      },
      [](double) {});
  require(gimp_image_insert_layer(handle, host::layer_of(layer), host::layer_of(host::none), 0));
  turn_upright(image->id(), page.orientation);
  if (with_metadata) attach_metadata(image->id(), path);
  return {std::move(image), layer, page.change};
}

}  // namespace

Document::Document(std::string path) : path_(std::move(path)), kind_(checked_kind(path_)) {
  if (kind_ == FileKind::tiff) tiff_ = survey_tiff(path_);
  if (kind_ != FileKind::gif && kind_ != FileKind::paged) return;
  if (kind_ == FileKind::gif) disposals_ = gif_disposals(path_);
  opened_ = opened(path_);
  frames_ = host::layers_of(opened_->id());
  std::ranges::reverse(frames_);
  if (kind_ == FileKind::gif && frames_.size() > 1) prepare_animation();
}

void Document::prepare_animation() {
  const auto image = host::image_of(opened_->id());
  if (host::describe_image(opened_->id()).model != host::Model::rgb) require(gimp_image_convert_rgb(image));
  disposals_.resize(frames_.size());
  erasers_.assign(frames_.size(), host::none);
  for (std::size_t index = 0; index < frames_.size(); ++index) {
    if (disposals_[index] != Disposal::cleared) continue;
    const Rect bounds = host::describe_drawable(frames_[index]).value().bounds;
    const auto eraser =
        host::layer_of(erasers_[index] = host::new_layer(opened_->id(), "", bounds.size(), false));
    require(gimp_image_insert_layer(image, eraser, host::layer_of(host::none),
                                    gimp_image_get_item_position(image, host::item_of(frames_[index]))) &&
            gimp_layer_set_offsets(eraser, bounds.x, bounds.y) &&
            gimp_layer_set_mode(eraser, GIMP_LAYER_MODE_ERASE));
  }
}

int Document::pages() const {
  return static_cast<int>(std::max<std::size_t>({tiff_.pages.size(), frames_.size(), 1}));
}

Picture Document::read(int page) {
  if (kind_ == FileKind::tiff && !tiff_.plain) return from_tiff(path_, tiff_.pages[page], pages() == 1);
  if (frames_.size() > 1) return frame(page);
  if (!opened_) opened_ = opened(path_);
  return (kind_ == FileKind::png || kind_ == FileKind::tiff ? its_own_pixels
                                                            : as_it_looks)(std::move(opened_));
}

Picture Document::frame(int page) {
  auto image = std::make_unique<OwnedImage>(new_image_like(opened_->id()));
  const auto handle = host::image_of(image->id());
  if (kind_ != FileKind::gif) {
    gimp_item_set_visible(host::item_of(host::copy_into(image->id(), frames_[page])), TRUE);
    return its_own_pixels(std::move(image));
  }
  // A frame may hold only what has changed.
  for (int index = 0; index < pages(); ++index) {
    const bool shown = index == page || (index < page && disposals_[index] == Disposal::kept);
    gimp_item_set_visible(host::item_of(frames_[index]), shown ? TRUE : FALSE);
    if (erasers_[index] != host::none)
      gimp_item_set_visible(host::item_of(erasers_[index]), index < page ? TRUE : FALSE);
  }
  const int layer = host::id_of(gimp_layer_new_from_visible(host::image_of(opened_->id()), handle, ""));
  require(layer != host::none &&
          gimp_image_insert_layer(handle, host::layer_of(layer), host::layer_of(host::none), 0));
  return its_own_pixels(std::move(image));
}

}  // namespace correlate::gimp
