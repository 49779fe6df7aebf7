#include "command/file_stack.h"

#include <glib/gstdio.h>

#include "command/explain.h"
#include "command/scratch.h"
#include "core/parallel.h"
#include "platform/files.h"

namespace correlate::command {
namespace {

// The pixels of further frames wait in files, so that memory does not grow with their number.
constexpr std::size_t most_held_bytes = 768 * mebibyte;

// As the deleter of pixels, it keeps their file mapped.
struct InFile {
  Bytes file;
  void operator()(const std::byte*) { file = {}; }
};

// A matrix cannot describe the warp of a turning camera, so Merge's line then has the camera too.
Fields fields_of(const Outcome& outcome, Size size, bool stitches) {
  Fields fields;
  if (outcome.camera) fields = named_numbers(std::array{"yaw", "pitch", "roll", "focal"}, *outcome.camera);
  if (stitches) {
    fields.emplace_back("misfit", g_variant_new_double(outcome.misfit));
    return fields;
  }
  std::ranges::copy(named_numbers(std::array{"dx", "dy", "angle", "scale", "score"}, outcome.row),
                    std::back_inserter(fields));
  fields.insert(fields.end(), {{"matrix", numbers_variant(elements_of(outcome.warp.nearest_homography()))},
                               {"misfit", g_variant_new_double(outcome.misfit)},
                               {"width", g_variant_new_int32(size.width)},
                               {"height", g_variant_new_int32(size.height)}});
  if (!outcome.warp.is_homography() && outcome.warp.is_flat())
    fields.emplace_back("correction", numbers_variant(outcome.warp.correction()));
  return fields;
}

}  // namespace

FileStack::FileStack(Run& run) : run_(run), memory_at_first_(available_host_memory().value_or(0)) {
  const Request& request = run.request;
  for (std::size_t file = 0; file < request.files.size(); ++file) {
    if (std::cmp_equal(file, request.reference)) reference = static_cast<int>(entries.size());
    try {
      const auto document = std::make_shared<Document>(
          request.files[file], run.gimp, request.writes_pictures() ? request.metadata : KeptMetadata::none);
      for (int page = 0; page < document->pages(); ++page)
        entries.push_back({{file, page, document->pages()}, document});
    } catch (...) {
      entries.push_back({.page = {file}, .error = error_for_one_file()});
    }
  }
  if (entries.empty() || (entries.size() == 1 && entries[0].error.empty()))
    refuse(request.procedure.name == align_name    ? _("Give two files or more to align.")
           : request.procedure.name == stitch_name ? _("Give two files or more to stitch.")
                                                   : _("Give two files or more to merge."));
}

std::string FileStack::name_of(const Entry& entry) const {
  const std::string name = valid_text(run_.request.files[entry.page.file]);
  return entry.page.count > 1 ? format(_("%s, page %d"), name.c_str(), entry.page.index + 1) : name;
}

Layer FileStack::stored(Layer layer) {
  const std::size_t bytes = layer.size.area() * layer.components * sample_size(layer.pixels.type);
  const bool short_of_memory = 2 * available_host_memory().value_or(0) < memory_at_first_;
  if (!short_of_memory) {
    const std::size_t held = held_ += bytes;
    if (held <= most_held_bytes) return layer;
  }
  // The temporary folder may itself be memory.
  g_mkdir_with_parents(g_get_user_cache_dir(), 0700);
  g_autoptr(GError) error = nullptr;
  std::string path;
  try {
    path = scratch_file(g_get_user_cache_dir()).string();
    if (!g_file_set_contents_full(path.c_str(), layer.pixels.as<char>(), static_cast<gssize>(bytes),
                                  G_FILE_SET_CONTENTS_NONE, 0600, &error))
      fail(format(_("Nothing can be written in \"%s\": %s"), g_get_user_cache_dir(), error->message));
    const Bytes file = bytes_of_file(path);
    layer.pixels.data = {reinterpret_cast<const std::byte*>(file.data.get()), InFile{file}};
  } catch (const Refusal&) {
    if (short_of_memory) throw;
  }
  g_unlink(path.c_str());
  return layer;
}

Layer FileStack::pixels_of(int index) const {
  Layer layer = frame(index).picture.layer;
  if (const InFile* stored = std::get_deleter<InFile>(layer.pixels.data))
    layer.pixels.data = {layer.pixels.data.get(), [file = stored->file](const std::byte*) {
                           release_mapped_pages({file.data.get(), file.size});
                         }};
  return layer;
}

void FileStack::decode() {
  std::atomic<std::size_t> begun = 0, ended = 0;
  const auto decode_some = [&] {
    for (std::size_t index = begun++; index < entries.size(); index = begun++) {
      Entry& entry = entries[index];
      try {
        if (entry.error.empty())
          entry.picture = entry.document->read(entry.page.index, run_.engine.allocator());
        if (entry.error.empty()) entry.picture.layer = stored(entry.picture.layer);
      } catch (...) {
        entry.error = error_for_one_file();
      }
      run_.results.listener(loading).progress(
          "", static_cast<double>(++ended) / static_cast<double>(entries.size()));
    }
  };
  // One more than there are cores, so that none idles while the last of a few files is decoded.
  std::vector<std::future<void>> others(
      std::min<std::size_t>(entries.size() - 1, std::min(most_workers(), most_pictures_under_way)));
  for (std::future<void>& other : others) other = std::async(std::launch::async, decode_some);
  decode_some();
  for (std::future<void>& other : others) other.get();
}

// No file loses colour or precision to the others.
void FileStack::unify() {
  SampleType type = SampleType::u8;
  int colours = 1;
  for (const Entry* entry : frames_) {
    type = std::max(type, entry->picture.layer.pixels.type);
    colours = std::max(colours, entry->picture.layer.colours());
  }
  const Request& request = run_.request;
  const Picture model = entries[reference].picture;
  for (Entry& entry : entries) {
    if (!entry.error.empty()) continue;
    Picture& picture = entry.picture;
    const auto note = [&](const std::string& change) {
      run_.results.listener().note(format(_("\"%s\" is changed in the output: %s."),
                                          valid_text(request.files[entry.page.file]).c_str(),
                                          change.c_str()));
    };
    if (!picture.change.empty() && request.writes_pictures()) note(picture.change);
    const ColourSpace space = request.save.empty() ? picture.space : model.space;
    if (!picture.space.profile.empty() && !picture.space.has_gamut_of(space))
      note(_("its colors are converted to the profile of the reference"));
    // A grey profile is for grey alone.
    const bool stays_grey = request.save.empty() && !space.profile.empty() && picture.layer.colours() == 1;
    const Layer before = picture.layer;
    picture = converted(picture, space, type, stays_grey ? 1 : colours);
    if (picture.layer.pixels.data != before.pixels.data) picture.layer = stored(picture.layer);
    picture.pixels_per_mm = model.pixels_per_mm;
  }
}

void FileStack::process(const std::function<void()>& work) try {
  run_.outputs.make_folders();
  decode();
  for (Entry& entry : entries)
    if (entry.error.empty()) frames_.insert(frames_.begin(), &entry);
  if (reference < 0) reference = frames_.empty() ? 0 : static_cast<int>(frames_.back() - entries.data());
  if (!entries[reference].error.empty())
    fail(format(_("The reference \"%s\" could not be opened. Mend it, or choose another."),
                name_of(entries[reference]).c_str()));
  if (frames_.size() < 2)
    fail(format(_("It takes two files, and \"%s\" cannot be used. Mend it, or give another."),
                name_of(entries[reference == 0 ? 1 : 0]).c_str()));
  unify();
  work();
} catch (...) {
  const std::string error = error_for_one_file(name_of(entries[std::max(reference, 0)]));
  for (Entry& entry : entries)
    if (entry.error.empty()) entry.error = error;
}

align::Layers FileStack::layers() const {
  align::Layers layers;
  for (const Entry* entry : frames_) {
    if (entry == &entries[reference]) layers.reference = static_cast<int>(layers.places.size());
    layers.places.push_back(entry->picture.layer.rect());
  }
  layers.read = std::bind_front(&FileStack::pixels_of, this);
  return layers;
}

void FileStack::record(std::span<const Outcome> outcomes) const {
  for (int index = 0; const Outcome& outcome : outcomes) {
    Entry& entry = frame(index++);
    entry.outcome = outcome;
    if (outcome.why_skipped != nullptr) entry.error = format(_("Not aligned: %s."), outcome.why_skipped);
  }
}

Fields FileStack::explained(Fields fields, const Entry& entry) const {
  if (!run_.request.explain) return fields;
  fields.emplace_back("explanation", list_of(entry.outcome.attempts, [&](const align::Attempt& attempt) {
                        const Page& other = frame(attempt.onto).page;
                        Fields told{{"onto", text_variant(run_.request.names[other.file])}};
                        if (other.count > 1) told.emplace_back("page", g_variant_new_int32(other.index + 1));
                        std::ranges::copy(explanation_fields(attempt.explanation), std::back_inserter(told));
                        return told;
                      }));
  return fields;
}

void FileStack::report(const std::function<Writer(const Entry&)>& output) {
  for (const Entry& entry : entries) {
    try {
      if (!entry.error.empty()) fail(entry.error);
      run_.results.add(entry.page,
                       [writer = output(entry), outcome = entry.outcome, size = entry.picture.layer.size,
                        more = explained({}, entry), stitches = run_.request.procedure.name == stitch_name] {
                         return [draft = writer ? writer() : Draft(), outcome, size, more, stitches] {
                           const std::string path = draft ? draft() : "";
                           Fields fields = fields_of(outcome, size, stitches);
                           if (draft) fields.emplace_back("output", text_variant(path));
                           fields.insert(fields.end(), more.begin(), more.end());
                           return fields;
                         };
                       });
    } catch (...) {
      run_.results.add(entry.page, explained({{"error", text_variant(error_for_one_file())}}, entry));
    }
  }
}

}  // namespace correlate::command
