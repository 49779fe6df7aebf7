#pragma once

#include <filesystem>

#include "command/picture.h"

namespace correlate::command {

// `extensions` is a regular expression.
inline bool has_extension(const std::string& path, const char* extensions) {
  return g_regex_match_simple(format(R"(\.(%s)$)", extensions).c_str(), path.c_str(),
                              GRegexCompileFlags(G_REGEX_CASELESS | G_REGEX_RAW), {}) != FALSE;
}

// What the command writes.
enum class FileFormat { png, tiff, jpeg, xcf };

inline std::optional<FileFormat> format_of(const std::string& path) {
  for (int index = 0; const char* extensions : {"png", "tiff?", "jpe?g", "xcf"}) {
    if (has_extension(path, extensions)) return static_cast<FileFormat>(index);
    ++index;
  }
  return std::nullopt;
}

// With its links followed, as far as it exists.
inline std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path found = std::filesystem::weakly_canonical(path, error);
  // A name that is too long, or in a closed folder, fails later with its own message.
  return error ? path.lexically_normal() : found;
}

}  // namespace correlate::command
