#include "worker/order.h"

#include "procedures/procedures.h"
#include "procedures/stored_values.h"

namespace correlate::gimp {
namespace {

constexpr const char *order_group = "order", *transforms_group = "transforms";

// File names need not be text.
std::string escaped(const std::string& bytes) {
  return taken(g_uri_escape_string(bytes.c_str(), nullptr, FALSE));
}

}  // namespace

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path found = std::filesystem::weakly_canonical(path, error);
  // A name that is too long, or in a closed folder, fails later with its own message.
  return error ? path.lexically_normal() : found;
}

void refuse_too_few(const Order& order) {
  refuse(order.procedure == align_name ? _("Give two files or more to align.")
                                       : _("Give two files or more to merge."));
}

void refuse_count_of_transforms(const Order& order, std::size_t pages) {
  refuse(format(_("The number of lines for --transforms is %d, and that of the files is %d, if each page "
                  "counts. Give one for each line, in the same order."),
                static_cast<int>(order.transforms.size()), static_cast<int>(pages)));
}

std::string draft_of(const std::string& path, const std::string& token) {
  const std::string folder = taken(g_path_get_dirname(path.c_str()));
  return taken(g_build_filename(folder.c_str(), (token + path.substr(path.rfind('.'))).c_str(), nullptr));
}

bool Order::is_one_stack() const {
  return procedure == align_name || procedure == merge_name;
}

std::string Order::text() const {
  g_autoptr(GKeyFile) file = g_key_file_new();
  store_values(file, procedure.c_str(), arguments);
  const auto set = [&](const char* key, const std::vector<std::string>& list) {
    std::string joined;
    for (const std::string& entry : list) joined += escaped(entry) + ';';
    g_key_file_set_value(file, order_group, key, joined.c_str());
  };
  set("names", {procedure, pattern, save, token, std::to_string(first), std::to_string(reference),
                output_folder, extension});
  set("files", files);
  for (std::size_t index = 0; const auto& [matrix, width, height, score, misfit, skipped] : transforms) {
    std::vector<double> numbers{width, height, score, misfit, skipped ? 1.0 : 0.0};
    numbers.insert(numbers.end(), matrix.begin(), matrix.end());
    g_key_file_set_double_list(file, transforms_group, std::to_string(index++).c_str(), numbers.data(),
                               numbers.size());
  }
  return taken(g_key_file_to_data(file, nullptr, nullptr));
}

Order Order::parse(const char* text) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, nullptr);
  const auto get = [&](const char* key) {
    g_auto(GStrv) words = g_key_file_get_string_list(file, order_group, key, nullptr, nullptr);
    std::vector<std::string> list;
    for (char** word = words; word != nullptr && *word != nullptr; ++word)
      list.push_back(taken(g_uri_unescape_string(*word, nullptr)));
    return list;
  };
  const std::vector<std::string> names = get("names");
  std::vector<Recorded> transforms;
  for (gsize count = 0;;) {
    g_autofree double* numbers = g_key_file_get_double_list(
        file, transforms_group, std::to_string(transforms.size()).c_str(), &count, nullptr);
    if (numbers == nullptr) break;
    transforms.push_back({{}, numbers[0], numbers[1], numbers[2], numbers[3], numbers[4] != 0});
    std::copy(numbers + 5, numbers + count, transforms.back().matrix.begin());
  }
  return {names.at(0),
          load_values(file, find_procedure(names.at(0))),
          names.at(1),
          names.at(2),
          names.at(6),
          names.at(7),
          get("files"),
          std::stoi(names.at(4)),
          std::stoi(names.at(5)),
          names.at(3),
          transforms};
}

}  // namespace correlate::gimp
