#include "platform/terminal.h"

#include <gio/gio.h>
#include <glib-unix.h>

#include <array>
#include <csignal>
#include <thread>

namespace correlate {

void handle_termination(void (*end)(int)) {
  static const auto handler = end;
  static std::array numbers{SIGINT, SIGTERM, SIGHUP};
  const GSourceFunc on_signal = [](gpointer number) {
    handler(128 + *static_cast<int*>(number));
    return G_SOURCE_REMOVE;
  };
  for (int& number : numbers) g_unix_signal_add(number, on_signal, &number);
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  std::thread(g_main_loop_run, g_main_loop_new(nullptr, FALSE)).detach();
}

// A shell in a session of its own, which waits for the end of a pipe that only this process holds open.
void start_janitor(const std::filesystem::path& folder) {
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(static_cast<GSubprocessFlags>(
      G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE));
  g_subprocess_launcher_set_child_setup(launcher, [](gpointer) { setsid(); }, nullptr, nullptr);
  g_subprocess_launcher_spawn(launcher, nullptr, "/bin/sh", "-c", R"(read -r _; command -p rm -rf -- "$1")",
                              "gimp-correlate-janitor", folder.c_str(), nullptr);
}

std::vector<std::filesystem::path> gimp_program_folders(int /*major_version*/) {
  return {};
}

}  // namespace correlate
