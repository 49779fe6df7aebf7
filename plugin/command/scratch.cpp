#include "command/scratch.h"

#include <glib/gstdio.h>

#include <map>

#include "command/picture.h"
#include "platform/terminal.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

// By their parents.
std::map<fs::path, fs::path> scratch_folders;

}  // namespace

fs::path scratch_file(const fs::path& parent, const std::string& extension) {
  const auto lock = undisturbed();
  if (!scratch_folders.contains(parent)) {
    const fs::path folder = parent / (".gimp-correlate-" + taken(g_uuid_string_random()));
    start_janitor(folder);
    if (g_mkdir(folder.string().c_str(), 0700) != 0)
      fail(format(_("Nothing can be written in \"%s\": %s"), valid_text(parent.string()).c_str(),
                  g_strerror(errno)));
    scratch_folders[parent] = folder;
  }
  static int count = 0;
  return scratch_folders[parent] / (std::to_string(++count) + extension);
}

std::unique_lock<std::recursive_mutex> undisturbed() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

void end_process(int status) {
  [[maybe_unused]] const auto lock = undisturbed();
  std::error_code left_to_the_janitor;
  for (const auto& [parent, folder] : scratch_folders) fs::remove_all(folder, left_to_the_janitor);
  std::_Exit(status);
}

}  // namespace correlate::command
