#include "outputs.h"

#include <filesystem>

#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    gimp::refuse(gimp::format(_("The folder \"%s\" cannot be made: %s"), folder.string().c_str(),
                              error.message().c_str()));
}

}  // namespace

void prepare_outputs(Request& request) {
  const gimp::Order& order = request.order;
  if (!order.save.empty()) {
    if (std::ranges::count(order.files, gimp::resolved(order.save), gimp::resolved) > 0)
      gimp::refuse(_("The file for --save is one of the inputs. Give it another name."));
    make_folder(fs::path(order.save).parent_path());
    if (g_file_test(order.save.c_str(), G_FILE_TEST_EXISTS))
      request.notes.push_back(gimp::format(_("\"%s\" is there already, and the result replaces it."),
                                           gimp::valid_text(order.save).c_str()));
  }
  if (!order.output_folder.empty()) make_folder(order.output_folder);
}

void remove_drafts(const Request& request) {
  std::error_code ignored;
  const gimp::Order& order = request.order;
  if (!order.save.empty()) fs::remove(gimp::draft_of(order.save, order.token), ignored);
  if (order.output_folder.empty()) return;
  for (const gimp::FileFormat& format : gimp::file_formats)
    fs::remove(fs::path(order.output_folder) / (order.token + std::string(format.extension)), ignored);
}

}  // namespace correlate::batch
