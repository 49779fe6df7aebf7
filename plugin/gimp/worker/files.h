#pragma once

#include <string>

#include "common/host.h"

namespace correlate::gimp {

// An image that is deleted with this object.
class OwnedImage {
 public:
  explicit OwnedImage(int image) : id(image) {}
  ~OwnedImage() { host::delete_image(id); }
  OwnedImage(const OwnedImage&) = delete;
  OwnedImage& operator=(const OwnedImage&) = delete;

  const int id;
};

// A file as it looks, in one layer at (0, 0).
struct Picture {
  explicit Picture(const std::string& path);

  OwnedImage image;
  int layer = host::none;
};

// The file appears whole or not at all; until then its name starts with `token`.
void save_atomically(int image, const std::string& path, const std::string& token);
// As a TIFF if it holds floats, and else as a PNG. Returns the path with that extension.
std::string export_image(int image, const std::string& stem, const std::string& token);

}  // namespace correlate::gimp
