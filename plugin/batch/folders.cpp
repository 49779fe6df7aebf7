#include "folders.h"

#include <utility>

#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

namespace fs = std::filesystem;

constexpr const char* picture_extensions =
    "avif|bmp|exr|fits?|gif|hdr|hei[cf]|j2k|jp2|jpe|jpe?g|jxl|ora|p[bfgnp]m|pdf|png|psd|qoi|tga|tiff?|webp|"
    "xcf";

bool is_output(const fs::path& file, const gimp::Order& order) {
  return gimp::resolved(file) == gimp::resolved(order.save) ||
         (gimp::resolved(file.parent_path()) == gimp::resolved(order.output_folder) &&
          gimp::has_extension(file.string(), R"((map|aligned)(-\d+)?\.\w+)"));
}

std::vector<std::string> pictures_in(const std::string& folder, const gimp::Order& order) {
  std::vector<std::pair<std::string, std::string>> sorted;
  std::error_code not_a_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, not_a_folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || entry.is_directory(not_a_folder) ||
        !gimp::has_extension(name, picture_extensions) || is_output(fs::absolute(entry.path()), order))
      continue;
    const std::string folded = gimp::taken(g_utf8_casefold(gimp::valid_text(name).c_str(), -1));
    sorted.emplace_back(gimp::taken(g_utf8_collate_key_for_filename(folded.c_str(), -1)),
                        entry.path().string());
  }
  std::ranges::sort(sorted);
  std::vector<std::string> paths(sorted.size());
  std::ranges::transform(sorted, paths.begin(), [](const auto& keyed) { return keyed.second; });
  return paths;
}

}  // namespace

void expand_folders(Request& request) {
  for (const std::string& name : std::exchange(request.names, {})) {
    const std::vector<std::string> pictures = pictures_in(name, request.order);
    if (pictures.empty()) request.names.push_back(name);
    request.names.insert(request.names.end(), pictures.begin(), pictures.end());
  }
}

}  // namespace correlate::batch
