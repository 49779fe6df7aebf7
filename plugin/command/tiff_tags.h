#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "command/picture.h"

// What libvips does not tell of a TIFF: which directories are pages, and what their samples mean.
namespace correlate::command {

struct TiffPlane {
  enum class Reader {
    libvips,
    magick,   // libvips's loader by way of ImageMagick
    libtiff,  // plain rows of numbers of a size that libvips lacks
    gimp,
    raw  // it has no directory of its own
  };

  Reader reader = Reader::libvips;
  int directory = 0;
  int ordinal = 0;           // among the directories that are pages
  std::uint64_t offset = 0;  // of its samples, if it is raw
  Size size{};
  int bits = 8, samples = 1;
  bool is_float = false, is_signed = false, white_is_zero = false, lab = false, inks = false,
       byte_swapped = false;
  int extras = 0;          // the samples after the colours, such as a scanner's infrared
  bool has_alpha = false;  // as the first of those
  std::vector<std::uint8_t> profile{};
  int orientation = 0;
  std::array<double, 2> pixels_per_mm = Picture().pixels_per_mm;
};

// A page is one plane, or one for each channel of a microscope's hyperstack.
using TiffPage = std::vector<TiffPlane>;

// Fails if the file is damaged, or of a kind that would not be read rightly.
std::vector<TiffPage> tiff_pages_of(const std::string& path, std::size_t file_bytes);

// For a plane that libtiff is to read: halves and doubles as floats, and 24 bits as 32.
Layer widened_rows(const std::string& path, const TiffPlane& plane);

[[noreturn]] void fail_as_damaged(const std::string& cause);

}  // namespace correlate::command
