#include "command/folders.h"

#include <utility>

#include "command/file_names.h"
#include "command/seal.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* picture_extensions =
    "avif|bmp|exr|fits?|gif|hdr|hei[cf]|j2k|jp2|jpe|jpe?g|jxl|ora|p[bfgnp]m|pdf|png|psd|qoi|tga|tiff?|webp|"
    "xcf";

bool is_output(const fs::path& file, const Request& request) {
  return resolved(file) == resolved(request.save) ||
         (resolved(file.parent_path()) == resolved(request.output_folder) &&
          has_extension(file.string(), R"((map|aligned|retouched|tile)(-\d+)?\.\w+)"));
}

std::vector<std::string> pictures_in(const std::string& folder, const Request& request) {
  std::vector<std::pair<std::string, std::string>> sorted;
  std::error_code not_a_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, not_a_folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || entry.is_directory(not_a_folder) ||
        !has_extension(name, picture_extensions) || is_output(fs::absolute(entry.path()), request))
      continue;
    const std::string folded = taken(g_utf8_casefold(valid_text(name).c_str(), -1));
    sorted.emplace_back(taken(g_utf8_collate_key_for_filename(folded.c_str(), -1)), entry.path().string());
  }
  std::ranges::sort(sorted);
  std::vector<std::string> paths(sorted.size());
  std::ranges::transform(sorted, paths.begin(), [](const auto& keyed) { return keyed.second; });
  return paths;
}

}  // namespace

void expand_folders(Request& request) {
  for (const std::string& name : std::exchange(request.names, {})) {
    std::vector<std::string> pictures = pictures_in(name, request);
    // A merge is no frame beside its sources, but merges may be merged in turn.
    const auto merges = std::ranges::stable_partition(
        pictures, [](const std::string& path) { return seal_in(path) != Seal{"merged"}; });
    if (merges.size() < pictures.size()) {
      for (const std::string& path : merges)
        request.notes.push_back(
            format(_("\"%s\" is left out, since it is an earlier merge. Name it to use it."),
                   valid_text(path).c_str()));
      pictures.erase(merges.begin(), merges.end());
    }
    if (pictures.empty()) request.names.push_back(name);
    request.names.insert(request.names.end(), pictures.begin(), pictures.end());
  }
}

}  // namespace correlate::command
