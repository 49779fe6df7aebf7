// The gimp-correlate command.
#include <clocale>
#include <iostream>

#include "command/command_line.h"
#include "command/file_names.h"
#include "command/run.h"
#include "command/scratch.h"
#include "configuration.h"
#include "jobs/installation.h"
#include "jobs/known_devices.h"
#include "jobs/wording.h"
#include "platform/terminal.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

// The plug-in's folder has the translations and the drivers' host. The archive keeps the command there too,
// and a prefix may have been moved as a whole.
fs::path plug_in_folder(const char* program) {
  g_autofree char* found = g_find_program_in_path(program);
  const fs::path own = resolved(found != nullptr ? found : program).parent_path();
  for (const fs::path& folder :
       {own, own / fs::path(CORRELATE_PLUG_IN).lexically_relative(CORRELATE_PROGRAMS)})
    if (g_file_test((folder / CORRELATE_DRIVER_HOST).string().c_str(), G_FILE_TEST_EXISTS)) return folder;
  return CORRELATE_PLUG_IN;
}

void list_devices(Run& run) {
  const Listener listener = run.results.listener();
  if (const std::string note = missing_drivers_note(); !note.empty()) listener.note(note);
  if (known_devices().devices.empty()) listener.note(refusal_for(Error(Fault::no_runtime)).what());
  for (const device::Device& device : known_devices().devices)
    run.results.add({}, {{"name", text_variant(device.name)}, {"details", text_variant(describe(device))}});
}

int run_command_line(const std::vector<std::string>& words) try {
  static_cast<void>(std::setlocale(LC_ALL, ""));
  set_plug_in_folder(plug_in_folder(words.at(0).c_str()).string().c_str());
  const std::optional<Request> request = parse_command_line(words);
  if (!request) return 0;
  handle_termination(end_process);
  const std::string_view name = request->procedure.name;
  if (name != devices_name) start_libvips();
  Run run(*request);
  const std::map<std::string_view, void (*)(Run&)> verbs{
      {map_name, map_files},     {find_name, find_in_files}, {align_name, align_files},
      {merge_name, merge_files}, {stitch_name, merge_files}, {replace_name, replace_in_files},
      {graft_name, graft_files}, {tile_name, tile_files},    {devices_name, list_devices}};
  verbs.at(name)(run);
  return run.results.finish() ? 0 : 1;
} catch (...) {
  const Refusal refusal = current_refusal();
  std::cerr << "gimp-correlate: " << refusal.what() << '\n';
  if (refusal.kind != Refusal::Kind::bad_call) return 1;
  std::cerr << _("Try \"gimp-correlate --help\".") << '\n';
  return 2;
}

}  // namespace
}  // namespace correlate::command

int main(int count, char** words) {
  const int status = correlate::command::run_command_line({words, words + count});
  correlate::command::end_process(std::fflush(stdout) == 0 ? status : 1);
}
