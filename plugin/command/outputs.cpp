#include "command/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "command/encode.h"
#include "command/scratch.h"
#include "platform/folder_lock.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, const fs::path& draft) {
  const char* cause = g_strerror(errno);
  unlink(draft.c_str());
  fail(format(_("\"%s\" could not be written: %s"), valid_text(path).c_str(), cause));
}

// In the file system of `folder`, so that it can be renamed. A full disk may show only on closing.
fs::path write_draft(const Bytes& file, const fs::path& folder, const std::string& path) {
  fs::path draft = scratch_file(folder);
  FILE* stream = std::fopen(draft.c_str(), "wbxe");
  if (stream == nullptr) fail_to_write(path, draft);
  const bool whole = std::fwrite(file.data.get(), 1, file.size, stream) == file.size;
  if (std::fclose(stream) != 0 || !whole) fail_to_write(path, draft);
  return draft;
}

// What it replaces hands on who may read it, and is not given up before the new bytes are on the disk.
void publish(const fs::path& draft, const std::string& path) {
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    const int descriptor = open(draft.c_str(), O_WRONLY | O_CLOEXEC);
    const bool same_group =
        fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
    fchmod(descriptor, old.st_mode & (same_group ? 0777U : 0707U));
    const bool stored = fsync(descriptor) == 0 || errno == EINVAL;
    close(descriptor);
    if (!stored) fail_to_write(path, draft);
  }
  if (std::rename(draft.c_str(), path.c_str()) != 0) fail_to_write(path, draft);
}

// A link that leads nowhere counts, too.
bool is_taken(const std::string& path) {
  struct stat found{};
  return lstat(path.c_str(), &found) == 0;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    refuse(format(_("The folder \"%s\" cannot be made: %s"), valid_text(folder).c_str(),
                  error.message().c_str()));
}

}  // namespace

Outputs::Outputs(const Request& request, HeadlessGimp& gimp, Listener listener)
    : request_(request),
      gimp_(gimp),
      listener_(std::move(listener)),
      product_(request.procedure.name == map_name                                               ? "map"
               : request.procedure.name == align_name                                           ? "aligned"
               : request.procedure.name == tile_name                                            ? "tile"
               : request.procedure.name == replace_name || request.procedure.name == graft_name ? "retouched"
                                                                                                : "merged") {
  if (!request.writes_pictures()) return;
  for (const std::string& file : {request.pattern, request.source, request.mask})
    inputs_.insert(resolved(file));
  for (const std::string& file : request.files) inputs_.insert(resolved(file));
  if (request.save.empty()) return;
  if (const std::string obstacle = obstacle_to_saving(); !obstacle.empty()) refuse(obstacle);
  if (is_taken(request.save))
    listener_.note(
        format(_("\"%s\" is there already, and the result replaces it."), valid_text(request.save).c_str()));
}

std::string Outputs::obstacle_to_saving() const {
  const std::string& path = request_.save;
  const std::string name = valid_text(path);
  if (g_file_test(path.c_str(), G_FILE_TEST_EXISTS) && !g_file_test(path.c_str(), G_FILE_TEST_IS_REGULAR))
    return format(_("\"%s\" is a folder or a device. Give --save the name of a file."), name.c_str());
  if (request_.overwrite) return "";
  const char* reason = inputs_.contains(resolved(path)) ? _("\"%s\" is one of the inputs.")
                       : !is_taken(path) || intact_seal_in(path) == Seal{product_} ? nullptr
                       : seal_in(path) == Seal{product_}
                           ? _("\"%s\" has been changed since the command wrote it.")
                           : _("\"%s\" is there already, and is no earlier result of this command.");
  return reason == nullptr
             ? ""
             : format(reason, name.c_str()) + ' ' + _("Give --save another name, or add --overwrite.");
}

void Outputs::make_folders() const {
  if (!request_.save.empty()) make_folder(fs::path(request_.save).parent_path());
  if (!request_.output_folder.empty()) make_folder(request_.output_folder);
}

Bytes Outputs::encoded(const Product& product, const std::string& path, const std::string& layer_name,
                       const Seal& seal) const {
  if (const auto* image = std::get_if<XcfImage>(&product)) return gimp_.as_xcf(*image, seal.text());
  const auto& picture = std::get<Picture>(product);
  const FileFormat kind = format_of(path).value();
  if (kind != FileFormat::xcf)
    return Encoder{kind, request_.quality, true, seal.text(), listener_.note}(picture);
  return gimp_.as_xcf({picture.layer.size, picture, {{layer_name, [&] { return picture; }}}}, seal.text());
}

Draft Outputs::save(const Product& product, const std::string& layer_name) const {
  const Bytes file = encoded(product, request_.save, layer_name, {product_});
  Seal{product_}.close(file);
  const fs::path target = resolved(request_.save);
  return [this, target, draft = write_draft(file, target.parent_path(), request_.save)] {
    const FolderLock lock(target.parent_path());
    // The work may have taken minutes.
    if (const std::string obstacle = obstacle_to_saving(); !obstacle.empty()) fail(obstacle);
    publish(draft, target);
    return request_.save;
  };
}

Draft Outputs::put_in_folder(const Product& product, std::size_t file, const Document& source,
                             int page) const {
  const fs::path name = fs::path(request_.files[file]).filename();
  const std::string stem = (request_.output_folder / name).string() +
                           (source.pages() > 1 ? format(".p%d.", page + 1) : ".") + product_;
  const std::string extension = !request_.extension.empty() ? request_.extension
                                : std::get<Picture>(product).layer.pixels.type <= SampleType::u16 ? ".png"
                                                                                                  : ".tif";
  const Seal seal{product_, source.identity(page)};
  const Bytes bytes = encoded(product, extension, name, seal);
  seal.close(bytes);
  return [=, this, draft = write_draft(bytes, request_.output_folder, stem + extension)] {
    const FolderLock lock(request_.output_folder);
    std::string path = stem + extension;
    for (int number = 2; inputs_.contains(resolved(path)) || (is_taken(path) && intact_seal_in(path) != seal);
         ++number)
      path = format("%s-%d%s", stem.c_str(), number, extension.c_str());
    publish(draft, path);
    return path;
  };
}

}  // namespace correlate::command
