#pragma once

#include <glib.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "procedures/parameters.h"

// What the gimp-correlate command and the plug-in tell each other. They are installed together, so none of
// this is a public interface.
namespace correlate::gimp {

// The environment variable that names the file with the order.
constexpr const char* order_variable = "GIMP_CORRELATE_ORDER";

// What an earlier run found for a file.
struct Recorded {
  std::array<double, 9> matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};
  double width = 0, height = 0, score = 0, misfit = 0;
  bool skipped = false;
};

// Paths are absolute, and empty for none.
struct Order {
  std::string procedure;
  Values arguments;  // without the items
  std::string pattern, save, output_folder;
  std::string extension;  // of the outputs; by default as their precision needs
  std::vector<std::string> files;
  int first = 0;       // the files before it are done
  int reference = -1;  // among the files, or among the transforms if there are any
  // Starts each of the plug-in's lines among GIMP's own, and the name of each unfinished file.
  std::string token;
  std::vector<Recorded> transforms{};  // for each page, or none

  // Whether the files are the layers of one image.
  [[nodiscard]] bool is_one_stack() const;
  [[nodiscard]] std::string text() const;
  static Order parse(const char* text);
};

// With its links followed, as far as it exists.
std::filesystem::path resolved(const std::filesystem::path& path);
// These two are wrong usage, which may show only when the pages are counted.
[[noreturn]] void refuse_too_few(const Order& order);
[[noreturn]] void refuse_count_of_transforms(const Order& order, std::size_t pages);

// What a file is called while it is written: the token, with its extension, in its folder.
std::string draft_of(const std::string& path, const std::string& token);

// After the token, a line has one of these and the text of a GVariant.
enum class News : char {
  progress = 'p',  // a double, for the files that are under way
  result = 'r',    // a dictionary, for the next file or device
  page = 'g',      // the same, for a page of it that is not the last
  note = 'n',      // a string, for the standard error
  misuse = 'u',    // a string
  done = 'd',
};

}  // namespace correlate::gimp
