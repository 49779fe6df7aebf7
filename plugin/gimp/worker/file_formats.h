#pragma once

#include <algorithm>
#include <array>

#include "image/samples.h"
#include "procedures/text.h"

namespace correlate::gimp {

// What the command writes.
struct FileFormat {
  std::string_view extension;
  const char* exporter;  // on GIMP 3
  SampleType deepest = SampleType::f32;
  bool has_alpha = true;
};

constexpr std::array file_formats{
    FileFormat{".png", "file-png-export", SampleType::u16},
    FileFormat{".tif", "file-tiff-export"},
    FileFormat{".tiff", "file-tiff-export"},
    FileFormat{".jpg", "file-jpeg-export", SampleType::u8, false},
    FileFormat{".jpeg", "file-jpeg-export", SampleType::u8, false},
    FileFormat{".xcf", nullptr},
};

// `extensions` is a regular expression.
inline bool has_extension(const std::string& path, const char* extensions) {
  return g_regex_match_simple(format(R"(\.(%s)$)", extensions).c_str(), path.c_str(),
                              GRegexCompileFlags(G_REGEX_CASELESS | G_REGEX_RAW), {}) != FALSE;
}

inline bool may_have_pages(const std::string& path) {
  return has_extension(path, "tiff?|btf|lsm|stk|gif|pdf|webp");
}

// Null if it is none of them.
inline const FileFormat* format_of(const std::string& path) {
  const std::string name = taken(g_ascii_strdown(path.c_str(), -1));
  const auto* found = std::ranges::find_if(
      file_formats, [&](const FileFormat& one) { return name.ends_with(one.extension); });
  return found == file_formats.end() ? nullptr : found;
}

}  // namespace correlate::gimp
