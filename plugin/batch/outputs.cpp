#include "outputs.h"

#include <filesystem>
#include <set>

#include "procedures/procedures.h"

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

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path found = fs::weakly_canonical(path, error);
  // A name that is too long, or in a closed folder, fails later with its own message.
  return error ? path.lexically_normal() : found;
}

void plan_outputs(Request& request) {
  gimp::Order& order = request.order;
  std::set<fs::path> used{resolved(order.pattern)};
  for (const std::string& file : order.files) used.insert(resolved(file));
  if (!order.save.empty()) {
    if (used.contains(resolved(order.save)))
      gimp::refuse(_("The file for --save is one of the inputs. Give it another name."));
    make_folder(fs::path(order.save).parent_path());
  }
  if (request.output_folder.empty()) return;
  make_folder(request.output_folder);
  for (const std::string& file : order.files) {
    // The input's extension stays, so that runs side by side on a.jpg and a.png do not meet.
    const std::string plain = (request.output_folder / fs::path(file).filename()).string() +
                              (order.procedure == gimp::map_name ? ".map" : ".aligned");
    std::string stem = plain;
    for (int number = 2; used.contains(resolved(stem + ".png")) || used.contains(resolved(stem + ".tif"));
         ++number)
      stem = plain + '-' + std::to_string(number);
    used.insert(resolved(stem + ".png"));
    order.outputs.push_back(stem);
  }
}

void remove_drafts(const Request& request) {
  std::error_code ignored;
  const gimp::Order& order = request.order;
  if (!order.save.empty()) fs::remove(gimp::draft_of(order.save, order.token), ignored);
  if (order.outputs.empty()) return;
  for (const char* extension : {".png", ".tif"})
    fs::remove(gimp::draft_of(order.outputs[0] + extension, order.token), ignored);
}

}  // namespace correlate::batch
