#include "command/headless_gimp.h"

#include <fstream>

#include "command/encode.h"
#include "command/scratch.h"
#include "configuration.h"
#include "platform/files.h"
#include "platform/terminal.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

// GIMP runs in the folder of these files, so that scripts hold only names that were made here.
fs::path exchange_file(const std::string& extension) {
  return scratch_file(g_get_tmp_dir(), extension);
}

std::string scheme_string(const std::string& text) {
  std::string escaped = "\"";
  for (const char letter : valid_text(text))
    (escaped += letter == '"' || letter == '\\' ? "\\" : "") += letter;
  return escaped + '"';
}

// A file that is removed with this object.
struct Exchanged {
  explicit Exchanged(const std::string& extension) : path(exchange_file(extension)) {}
  explicit Exchanged(const Picture& picture) : Exchanged(".tif") {
    const Bytes tiff = Encoder{FileFormat::tiff, 0, false}(picture);
    if (!(std::ofstream(path, std::ios::binary) << tiff.view() << std::flush))
      fail(format(_("Nothing can be written in \"%s\": %s"), g_get_tmp_dir(), g_strerror(errno)));
  }
  ~Exchanged() {
    std::error_code left_to_the_janitor;
    fs::remove(path, left_to_the_janitor);
  }
  Exchanged(const Exchanged&) = delete;
  Exchanged& operator=(const Exchanged&) = delete;

  [[nodiscard]] std::string name() const { return scheme_string(path.filename().string()); }

  fs::path path;
};

// Script-Fu's names are the same in every later release of the major version that this was built for.
std::vector<std::string> installed_gimp() {
  constexpr int highest_minor = 40;
  const std::string major = format("gimp-console-%d", CORRELATE_GIMP_MAJOR);
  std::vector<std::string> names{major + "." + std::to_string(CORRELATE_GIMP_MINOR), major};
  for (int minor = highest_minor; minor > CORRELATE_GIMP_MINOR; --minor)
    names.push_back(major + "." + std::to_string(minor));
  // Within a Flatpak there may be only the program with windows, which is then told to show none.
  names.insert(names.end(), {"gimp-console", "gimp"});
  for (std::string& name : names) name += CORRELATE_PROGRAM_SUFFIX;
  const std::vector<std::string> in_path = names;
  for (const fs::path& folder : gimp_program_folders(CORRELATE_GIMP_MAJOR))
    for (const std::string& name : in_path) names.push_back((folder / name).string());
  names.emplace_back("flatpak");
  for (const std::string& name : names)
    if (g_autofree char* path = g_find_program_in_path(name.c_str()); path != nullptr)
      return name == "flatpak" ? std::vector<std::string>{name, "run", "--die-with-parent", "org.gimp.GIMP"}
                               : std::vector{name};
  fail(
      _("This file needs GIMP, and GIMP was not found. Install it, or give the command that starts it with "
        "--gimp."));
}

// GIMP reads a layer of a linear picture as linear only by its profile.
Picture with_profile(Picture picture) {
  if (picture.space.linear) picture.space.profile = picture.space.icc(picture.layer.colours());
  return picture;
}

}  // namespace

void HeadlessGimp::start() {
  std::vector<std::string> command = command_.empty() ? installed_gimp() : command_;
  if (char* whole = g_find_program_in_path(command[0].c_str())) command[0] = taken(whole);
  // Empty settings in place of the user's, so that no preference changes how a file is read. The system's
  // stay, since a Flatpak's lead GIMP to its extensions, which may have loaders.
  const fs::path settings = exchange_file(".gimprc");
  std::ofstream(settings).flush();
  command.insert(command.end(), {"--no-interface", "--no-data", "--no-fonts", "--gimprc", settings.string(),
                                 "--batch-interpreter=plug-in-script-fu-eval"});
  // Script-Fu's console reads from the pipe. GIMP 2.10 takes "-" for it too, but then skips the script that
  // quits.
  if (CORRELATE_GIMP_MAJOR < 3)
    command.insert(command.end(),
                   {"-b", "(plug-in-script-fu-text-console RUN-NONINTERACTIVE)", "-b", "(gimp-quit 0)"});
  else
    command.insert(command.end(), {"-b", "-", "--quit"});
  std::vector<const char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), &std::string::c_str);
  g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(static_cast<GSubprocessFlags>(
      G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE));
  g_subprocess_launcher_set_cwd(launcher, settings.parent_path().string().c_str());
  g_subprocess_launcher_unsetenv(launcher, "PWD");
  g_autoptr(GError) error = nullptr;
  process_ = g_subprocess_launcher_spawnv(launcher, words.data(), &error);
  if (process_ == nullptr) fail(format(_("GIMP could not be started. Is it installed? %s"), error->message));
  output_ = g_data_input_stream_new(g_subprocess_get_stdout_pipe(process_));
}

void HeadlessGimp::stop() {
  if (process_ == nullptr) return;
  g_subprocess_force_exit(process_);
  g_subprocess_wait(process_, nullptr, nullptr);
  g_clear_object(&output_);
  g_clear_object(&process_);
  opened_.clear();
}

// After an error, as after a crash, the next file gets a new GIMP.
void HeadlessGimp::run(const std::string& expression, const char* failure) {
  const std::string script = (process_ == nullptr ? file_procedures : "") + ("(begin " + expression) +
                             " (say \"done\"))\n(say \"ready\")\n";
  if (process_ == nullptr) start();
  g_output_stream_write_all(g_subprocess_get_stdin_pipe(process_), script.data(), script.size(), nullptr,
                            nullptr, nullptr);
  std::string cause = _("it ended unexpectedly, perhaps for lack of memory.");
  bool done = false;
  while (char* read = g_data_input_stream_read_line(output_, nullptr, nullptr, nullptr)) {
    const std::string line = taken(g_strchomp(read));
    if (line.ends_with("gimp-correlate: ready")) {
      if (done) return;
      break;
    }
    done |= line.ends_with("gimp-correlate: done");
    // Among the prompts and results, this is the line on the call that failed.
    if (line.find("Error:") != std::string::npos) cause = valid_text(line);
  }
  stop();
  g_autoptr(GRegex) own_words =
      g_regex_new(R"(^.* failed: |^.*(?=Error:)|[^\s'"]*\.gimp-correlate-[^\s'"]*)", {}, {}, nullptr);
  fail(format(failure,
              taken(g_regex_replace_literal(own_words, cause.c_str(), -1, 0, "", {}, nullptr)).c_str()));
}

Bytes HeadlessGimp::as_tiff(const std::string& path, int layer) {
  const std::scoped_lock one_at_a_time(busy_);
  const char* failure = _("GIMP cannot open the file: %s");
  if (opened_ != path) {
    // GIMP chooses its loader by the last one or two extensions.
    const fs::path name = fs::path(path).filename();
    const Exchanged link(valid_text(name.stem().extension().string() + name.extension().string()));
    make_alias(path, link.path);
    run(format("(open-file %s)", link.name().c_str()), failure);
    opened_ = path;
  }
  const Exchanged tiff(".tif");
  run(format("(export-picture %d %s)", layer, tiff.name().c_str()), failure);
  if (!fs::exists(tiff.path)) fail(_("The file has no visible layer."));
  return bytes_of_file(tiff.path.string());
}

Bytes HeadlessGimp::as_xcf(const XcfImage& image, const std::string& seal) {
  const std::scoped_lock one_at_a_time(busy_);
  const char* failure = _("GIMP cannot write the XCF file: %s");
  Picture corner = image.format;
  corner.layer = cropped(corner.layer, {0, 0, 1, 1});
  opened_.clear();
  run(format("(begin-image %s %d %d %s)", Exchanged(with_profile(corner)).name().c_str(), image.size.width,
             image.size.height, scheme_string(image.group).c_str()),
      failure);
  for (const XcfLayer& layer : image.layers) {
    Picture pixels = with_profile(layer.pixels());
    pixels.metadata = nullptr;
    run(format("(add-layer %s %s %d %d LAYER-MODE-%s)", Exchanged(pixels).name().c_str(),
               scheme_string(layer.name).c_str(), layer.offset.x, layer.offset.y, layer.mode),
        failure);
    if (!layer.mask) continue;
    // As alpha, since GIMP would put grey through a tone curve.
    const Layer shares = layer.mask();
    const Layer alpha = layer_of(view_of(shares).bandjoin(view_of(shares)));
    run(format("(add-mask %s)", Exchanged(Picture{alpha}).name().c_str()), failure);
  }
  const Exchanged xcf(".xcf");
  run(format("(save-image %s %s)", scheme_string(seal).c_str(), xcf.name().c_str()), failure);
  return bytes_of_file(xcf.path.string());
}

}  // namespace correlate::command
