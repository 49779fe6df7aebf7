#include "command/scratch.h"

#include <gio/gio.h>
#include <glib-unix.h>

#include <csignal>
#include <map>
#include <thread>

#include "command/picture.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

// By their parents.
std::map<fs::path, fs::path> scratch_folders;

// A shell in a session of its own, which waits for the end of a pipe that only this process holds open.
void start_janitor(const fs::path& folder) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(static_cast<GSubprocessFlags>(
      G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE));
  g_subprocess_launcher_set_child_setup(launcher, [](gpointer) { setsid(); }, nullptr, nullptr);
  g_subprocess_launcher_spawn(launcher, nullptr, "/bin/sh", "-c", R"(read -r _; command -p rm -rf -- "$1")",
                              "gimp-correlate-janitor", folder.c_str(), nullptr);
}

}  // namespace

fs::path scratch_file(const fs::path& parent, const std::string& extension) {
  const auto lock = undisturbed();
  if (!scratch_folders.contains(parent)) {
    const fs::path folder = parent / (".gimp-correlate-" + taken(g_uuid_string_random()));
    start_janitor(folder);
    if (mkdir(folder.c_str(), 0700) != 0)
      fail(format(_("Nothing can be written in \"%s\": %s"), valid_text(parent).c_str(), g_strerror(errno)));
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
  _exit(status);
}

void end_on_signals() {
  static std::array numbers{SIGINT, SIGTERM, SIGHUP};
  for (int& number : numbers)
    g_unix_signal_add(
        number, [](gpointer which) -> gboolean { end_process(128 + *static_cast<int*>(which)); }, &number);
  // A closed pipe and a file that may not grow become errors of the write.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  std::thread(g_main_loop_run, g_main_loop_new(nullptr, FALSE)).detach();
}

}  // namespace correlate::command
