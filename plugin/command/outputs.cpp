#include "command/outputs.h"

#include "command/encode.h"
#include "command/scratch.h"
#include "platform/files.h"
#include "platform/folder_lock.h"

namespace correlate::command {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, const fs::path& draft, const std::string& cause) {
  std::error_code left_to_the_janitor;
  fs::remove(draft, left_to_the_janitor);
  fail(format(_("\"%s\" could not be written: %s"), valid_text(path).c_str(), cause.c_str()));
}

// In the file system of `folder`, so that it can be renamed. A full disk may show only on closing.
fs::path write_draft(const Bytes& file, const fs::path& folder, const std::string& path) {
  fs::path draft = scratch_file(folder);
  FILE* stream = std::fopen(draft.string().c_str(), "wbx");
  if (stream == nullptr) fail_to_write(path, draft, g_strerror(errno));
  const bool whole = std::fwrite(file.data.get(), 1, file.size, stream) == file.size;
  if (std::fclose(stream) != 0 || !whole) fail_to_write(path, draft, g_strerror(errno));
  return draft;
}

void publish(const fs::path& draft, const std::string& path) {
  if (const std::error_code error = put_in_place(draft, path)) fail_to_write(path, draft, error.message());
}

// A link that leads nowhere counts, too.
bool is_taken(const std::string& path) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(path, unknown));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    refuse(format(_("The folder \"%s\" cannot be made: %s"), valid_text(folder.string()).c_str(),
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
    publish(draft, target.string());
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
  const Bytes bytes = encoded(product, extension, name.string(), seal);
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
