#pragma once

#include <string>

#include "host/images.h"
#include "worker/reporter.h"

namespace correlate::gimp {

// A file as it looks, in one layer at (0, 0).
struct Picture {
  Picture(const std::string& path, const Reporter& reporter);

  OwnedImage image;
  int layer = host::none;
};

// The file appears whole or not at all; until then its name starts with the reporter's token.
void save_atomically(int image, const std::string& path, const Reporter& reporter);
// As a TIFF if it holds floats, and else as a PNG. Returns the path with that extension.
std::string export_image(int image, const std::string& stem, const Reporter& reporter);

}  // namespace correlate::gimp
