#pragma once

#include "host/host.h"

namespace correlate::gimp {

// An image that is deleted with this object, unless it is released.
class OwnedImage {
 public:
  explicit OwnedImage(int image) : id_(image) {}
  ~OwnedImage();
  OwnedImage(const OwnedImage&) = delete;
  OwnedImage& operator=(const OwnedImage&) = delete;

  [[nodiscard]] int id() const { return id_; }
  void release() { id_ = host::none; }

 private:
  int id_;
};

int new_image(const host::Image& like);
// An empty image with the precision, resolution and colour space of `image`, and RGB if that is indexed.
int new_image_like(int image);
// None if nothing is selected.
std::optional<Rect> selection_bounds(int image);

// Its ICC profile; empty if it has none of its own.
std::vector<std::uint8_t> profile_of(int image);
// An empty image of linear floats, with the primaries and the resolution of another.
int new_image_for_light(int image, Size size);

}  // namespace correlate::gimp
