#pragma once

#include <algorithm>
#include <array>

#include "procedures/text.h"

namespace correlate::gimp {

// What the command writes.
struct FileFormat {
  std::string_view extension;
  const char* exporter;  // on GIMP 3
  bool has_floats = false, has_alpha = true;
};

constexpr std::array file_formats{
    FileFormat{".png", "file-png-export"},
    FileFormat{".tif", "file-tiff-export", true},
    FileFormat{".tiff", "file-tiff-export", true},
    FileFormat{".jpg", "file-jpeg-export", false, false},
    FileFormat{".jpeg", "file-jpeg-export", false, false},
    FileFormat{".xcf", nullptr, true},
};

// Null if it is none of them.
inline const FileFormat* format_of(const std::string& path) {
  const std::string name = taken(g_ascii_strdown(path.c_str(), -1));
  const auto* found = std::ranges::find_if(
      file_formats, [&](const FileFormat& one) { return name.ends_with(one.extension); });
  return found == file_formats.end() ? nullptr : found;
}

}  // namespace correlate::gimp
