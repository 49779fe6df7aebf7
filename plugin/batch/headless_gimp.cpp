#include "headless_gimp.h"

#include <glib/gstdio.h>

#include <algorithm>
#include <memory>

#include "installation.h"
#include "procedures/text.h"

namespace correlate::batch {
namespace {

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& text) {
    g_autoptr(GError) error = nullptr;
    g_autofree char* name = nullptr;
    const int descriptor = g_file_open_tmp("gimp-correlate-XXXXXX", &name, &error);
    if (descriptor < 0 || !g_close(descriptor, &error) ||
        !g_file_set_contents_full(name, text.c_str(), -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
      gimp::fail(error->message);
    path = name;
  }
  ~TemporaryFile() { g_remove(path.c_str()); }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  std::string path;
};

// GIMP's usual folders, and the one that the plug-in was installed into. The user's own settings still count.
constexpr const char* settings =
    "(plug-in-path \"${gimp_dir}/plug-ins" G_SEARCHPATH_SEPARATOR_S
    "${gimp_plug_in_dir}/plug-ins" G_SEARCHPATH_SEPARATOR_S "${GIMP_CORRELATE_PLUG_INS}\")\n";

void end_process(GSubprocess* process) {
  g_subprocess_force_exit(process);
  g_subprocess_wait(process, nullptr, nullptr);
  g_object_unref(process);
}

}  // namespace

std::string run_gimp(std::vector<std::string> command, const gimp::Order& order, GCancellable* stop,
                     const std::function<void(gimp::News, GVariant*)>& listen) {
  const TemporaryFile order_file(order.text()), settings_file(settings);
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
      static_cast<GSubprocessFlags>(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE));
  g_subprocess_launcher_setenv(launcher, gimp::order_variable, order_file.path.c_str(), TRUE);
  g_subprocess_launcher_setenv(launcher, "GIMP_CORRELATE_PLUG_INS", CORRELATE_PLUG_INS, TRUE);
  g_autoptr(GError) error = nullptr;
  command.insert(command.end(),
                 {"--no-interface", "--no-data", "--no-fonts", "--system-gimprc", settings_file.path,
                  "--batch-interpreter=plug-in-script-fu-eval", "-b", CORRELATE_SCRIPT, CORRELATE_QUIT});
  std::vector<const char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), &std::string::c_str);
  const std::unique_ptr<GSubprocess, void (*)(GSubprocess*)> process(
      g_subprocess_launcher_spawnv(launcher, words.data(), &error), end_process);
  if (!process) gimp::fail(gimp::format(_("GIMP could not be started. Is it installed? %s"), error->message));

  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(g_subprocess_get_stdout_pipe(process.get()));
  constexpr std::size_t most_chatter = 600;
  std::string chatter;
  while (char* read = g_data_input_stream_read_line(lines, nullptr, stop, nullptr)) {
    const std::string line = gimp::taken(read);
    const std::size_t start = line.find(order.token), content = start + order.token.size() + 1;
    g_autoptr(GVariant) news =
        start != std::string::npos && content < line.size()
            ? g_variant_parse(nullptr, line.c_str() + content, nullptr, nullptr, nullptr)
            : nullptr;
    if (news != nullptr) {
      listen(static_cast<gimp::News>(line[content - 1]), news);
    } else if (start != std::string::npos && (line[content - 1] == static_cast<char>(gimp::News::result) ||
                                              line[content - 1] == static_cast<char>(gimp::News::page))) {
      // Only a result is long enough for other output to cut into it, and the next must not take its place.
      listen(static_cast<gimp::News>(line[content - 1]), nullptr);
    } else if (!line.empty()) {
      chatter += line + '\n';
      chatter.erase(0, chatter.size() - std::min(chatter.size(), most_chatter));
    }
  }
  return gimp::valid_text(chatter);
}

}  // namespace correlate::batch
