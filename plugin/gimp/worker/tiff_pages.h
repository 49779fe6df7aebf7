#pragma once

#include <string>
#include <vector>

#include "image/layer.h"

// GIMP's loaders misread many kinds of TIFF, each version in its own way, and give all pages one format.
namespace correlate::gimp {

struct TiffContents {
  std::vector<std::uint64_t> pages;  // where their directories are; thumbnails and masks are none
  bool plain = false;                // one picture of a kind that every GIMP reads rightly
};

// Refuses a file that is damaged or cut short.
TiffContents survey_tiff(const std::string& path);

struct TiffPage {
  Layer pixels;
  int orientation = 1;  // as in EXIF
  std::vector<std::uint8_t> profile{};
  double across = 0, down = 0;  // in pixels per inch, or 0
  std::string change{};         // how the values differ from the file's
};

TiffPage read_tiff_page(const std::string& path, std::uint64_t directory);

}  // namespace correlate::gimp
