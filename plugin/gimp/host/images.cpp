#include "host/images.h"

#include "handles.h"
#include "host/gimp_enums.h"
#include "jobs/profile_curve.h"

namespace correlate::gimp {
namespace {

int empty_image(Size size, host::Model model, GimpPrecision precision) {
  const int image = host::id_of(gimp_image_new_with_precision(
      size.width, size.height, static_cast<GimpImageBaseType>(model), precision));
  require(image != host::none);
  return image;
}

void copy_resolution(int from, int to) {
  if (double across = 0, down = 0; gimp_image_get_resolution(host::image_of(from), &across, &down))
    gimp_image_set_resolution(host::image_of(to), across, down);
}

using Profile = std::unique_ptr<GimpColorProfile, void (*)(gpointer)>;

}  // namespace

OwnedImage::~OwnedImage() {
  if (id_ != host::none) gimp_image_delete(host::image_of(id_));
}

int new_image(const host::Image& like) {
  return empty_image(like.size, like.model, precision_of(like));
}

int new_image_like(int image) {
  const bool grey = host::describe_image(image).model == host::Model::gray;
  const int copy = empty_image({1, 1}, grey ? host::Model::gray : host::Model::rgb,
                               gimp_image_get_precision(host::image_of(image)));
  gimp_image_undo_disable(host::image_of(copy));
  copy_resolution(image, copy);
  if (GimpColorProfile* profile = gimp_image_get_color_profile(host::image_of(image))) {
    gimp_image_set_color_profile(host::image_of(copy), profile);
    g_object_unref(profile);
  }
  return copy;
}

std::vector<std::uint8_t> profile_of(int image) {
  const Profile profile(gimp_image_get_color_profile(host::image_of(image)), g_object_unref);
  gsize length = 0;
  const guint8* icc = profile ? gimp_color_profile_get_icc_profile(profile.get(), &length) : nullptr;
  return {icc, icc + length};
}

int new_image_for_light(int image, Size size) {
  const int light = new_image({size, host::describe_image(image).model, SampleType::f32, true});
  copy_resolution(image, light);
  if (const std::vector<std::uint8_t> icc = jobs::linear_profile(profile_of(image)); !icc.empty()) {
    const Profile profile(gimp_color_profile_new_from_icc_profile(icc.data(), icc.size(), nullptr),
                          g_object_unref);
    if (profile) gimp_image_set_color_profile(host::image_of(light), profile.get());
  }
  return light;
}

std::optional<Rect> selection_bounds(int image) {
  gboolean any = FALSE;
  int left = 0, top = 0, right = 0, bottom = 0;
  gimp_selection_bounds(host::image_of(image), &any, &left, &top, &right, &bottom);
  return any ? std::optional(Rect{left, top, right - left, bottom - top}) : std::nullopt;
}

}  // namespace correlate::gimp
