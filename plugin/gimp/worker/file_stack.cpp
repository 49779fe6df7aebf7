#include "worker/file_stack.h"

#include <lcms2.h>

#include "host/gimp_enums.h"
#include "procedures/procedures.h"

namespace correlate::gimp {
namespace {

constexpr Span loading{0, 0.4}, working{0.4, 1};

Fields fields_of(const FileStack::Entry& entry) {
  Fields fields = named_numbers(std::array{"dx", "dy", "angle", "scale", "score"}, entry.outcome.row);
  const Transform::Matrix& matrix = entry.outcome.matrix;
  fields.insert(fields.end(), {{"matrix", g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, matrix.data(),
                                                                    matrix.size(), sizeof(double))},
                               {"misfit", g_variant_new_double(entry.outcome.misfit)},
                               {"width", g_variant_new_int32(entry.format.size.width)},
                               {"height", g_variant_new_int32(entry.format.size.height)}});
  return fields;
}

// Assigning it takes an image's own away, which GIMP 3.0 refuses to do for a null.
decltype(FileStack::Entry::profile) built_in_profile(const host::Image& image) {
  if (image.model == host::Model::gray)
    return {
        image.linear ? gimp_color_profile_new_d65_gray_linear() : gimp_color_profile_new_d65_gray_srgb_trc(),
        g_object_unref};
  return {image.linear ? gimp_color_profile_new_rgb_srgb_linear() : gimp_color_profile_new_rgb_srgb(),
          g_object_unref};
}

// As the many profiles of sRGB have.
bool have_one_gamut(GimpColorProfile* one, GimpColorProfile* other) {
  return gimp_color_profile_is_equal(one, other) ||
         std::ranges::all_of(std::array{cmsSigRedColorantTag, cmsSigGreenColorantTag, cmsSigBlueColorantTag},
                             [&](cmsTagSignature primary) {
                               const auto *a = static_cast<const cmsCIEXYZ*>(
                                              cmsReadTag(gimp_color_profile_get_lcms_profile(one), primary)),
                                          *b = static_cast<const cmsCIEXYZ*>(cmsReadTag(
                                              gimp_color_profile_get_lcms_profile(other), primary));
                               return a != nullptr && b != nullptr &&
                                      std::hypot(a->X - b->X, a->Y - b->Y, a->Z - b->Z) < 0.005;
                             });
}

}  // namespace

FileStack::FileStack(const Order& order, const Reporter& reporter) : order_(order), reporter_(reporter) {
  reporter.progress(0);
  std::vector<std::optional<Document>> documents = open_files();
  if (entries_.size() < 2 && entries_[0].error.empty()) refuse_too_few(order);
  if (!order.transforms.empty() && order.transforms.size() != entries_.size())
    refuse_count_of_transforms(order, entries_.size());
  if (order.reference >= 0) {
    reference_ = !order.transforms.empty()
                     ? order.reference
                     : std::ranges::find(entries_, static_cast<std::size_t>(order.reference), &Entry::file) -
                           entries_.begin();
    load(reference_, documents[reference().file]);
  }
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    reporter.progress(loading.at(static_cast<double>(index) / static_cast<double>(entries_.size())));
    if (order.reference < 0 || index != reference_)
      load(index, documents[entries_[index].file]);
    else if (entries_[index].layer != host::none)
      gimp_image_reorder_item(host::image_of(image()), host::item_of(entries_[index].layer),
                              host::item_of(host::none), 0);
  }
}

std::vector<std::optional<Document>> FileStack::open_files() {
  std::vector<std::optional<Document>> documents(order_.files.size());
  for (std::size_t file = 0; file < documents.size(); ++file) {
    try {
      const int pages = documents[file].emplace(order_.files[file]).pages();
      for (int page = 1; page <= pages; ++page) entries_.push_back({file, pages > 1 ? page : 0});
    } catch (...) {
      entries_.push_back({.file = file, .error = error_for_one_file()});
    }
  }
  return documents;
}

std::string FileStack::name_of(const Entry& entry) const {
  const std::string name = valid_text(order_.files[entry.file]);
  return entry.page > 0 ? format(_("%s, page %d"), name.c_str(), entry.page) : name;
}

void FileStack::load(std::size_t index, std::optional<Document>& document) try {
  Entry& entry = entries_[index];
  if (!order_.transforms.empty() && order_.transforms[index].skipped)
    fail(_("Skipped, since the earlier run has an error in its line."));
  if (!document) return;
  const Picture picture = document->read(std::max(entry.page - 1, 0));
  const auto own = host::image_of(picture.image->id());
  entry.format = host::describe_image(picture.image->id());
  if (order_.save.empty()) {
    entry.profile.reset(gimp_image_get_color_profile(own));
    if (entry.profile) require(gimp_image_set_color_profile(own, built_in_profile(entry.format).get()));
  }
  if (!image_) {
    image_.emplace(new_image_like(picture.image->id()));
    require(
        gimp_image_resize(host::image_of(image()), entry.format.size.width, entry.format.size.height, 0, 0));
    if (order_.reference < 0) reference_ = index;
  }
  widen_for(entry.format);
  note_changes(picture, entry);
  entry.layer = host::copy_into(image(), picture.layer);
  entry.metadata.reset(gimp_image_get_metadata(own));
  gimp_item_set_name(host::item_of(entry.layer), taken(g_path_get_basename(name_of(entry).c_str())).c_str());
} catch (...) {
  entries_[index].error = error_for_one_file();
}

void FileStack::note_changes(const Picture& picture, const Entry& entry) const {
  const auto note = [&](const std::string& change) {
    reporter_.note(format(_("\"%s\" is changed in the output: %s."),
                          valid_text(order_.files[entry.file]).c_str(), change.c_str()));
  };
  if (!picture.change.empty() && !(order_.save.empty() && order_.output_folder.empty())) note(picture.change);
  const decltype(entry.profile) own(gimp_image_get_color_profile(host::image_of(picture.image->id())),
                                    g_object_unref),
      common(gimp_image_get_effective_color_profile(host::image_of(image())), g_object_unref);
  if (own && gimp_color_profile_is_rgb(own.get()) && !have_one_gamut(own.get(), common.get()))
    note(_("its colors are converted to the profile of the reference"));
}

// No file loses colour or precision to the others.
void FileStack::widen_for(const host::Image& file) const {
  const auto handle = host::image_of(image());
  const host::Image all = host::describe_image(image());
  if (all.model == host::Model::gray && file.model != host::Model::gray)
    require(gimp_image_convert_rgb(handle));
  host::Image wider = file.type > all.type ? file : all;
  // Half floats have the range, but fewer steps than 16 bits.
  if (wider.type == SampleType::half && std::min(file.type, all.type) != SampleType::u8 &&
      file.type != all.type)
    wider.type = SampleType::f32;
  if (wider.type != all.type) require(gimp_image_convert_precision(handle, precision_of(wider)));
}

void FileStack::process(const std::function<void(Call)>& work) try {
  if (reference().layer == host::none)
    fail(format(_("The reference \"%s\" could not be opened. Mend it, or choose another."),
                name_of(reference()).c_str()));
  if (std::ranges::count(entries_, host::none, &Entry::layer) + 1 == std::ssize(entries_))
    fail(format(_("It takes two files, and \"%s\" cannot be used. Mend it, or give another."),
                name_of(entries_[reference_ == 0 ? 1 : 0]).c_str()));
  Call call{RunMode::scripted, image(), {reference().layer}, order_.arguments, reporter_.batch(working)};
  call.arguments["reference"] = reference().layer;
  call.arguments["layers"] = std::string("all");
  work(call);
} catch (...) {
  const std::string error = error_for_one_file(name_of(reference()));
  for (Entry& entry : entries_)
    if (entry.error.empty()) entry.error = error;
}

void FileStack::record(const AlignReport& report) {
  for (const AlignReport::Outcome& outcome : report.outcomes) {
    Entry& entry = *std::ranges::find(entries_, outcome.layer, &Entry::layer);
    entry.outcome = outcome;
    if (outcome.why_skipped != nullptr) entry.error = format(_("Not aligned: %s."), outcome.why_skipped);
  }
}

void FileStack::report(const std::function<std::string(const Entry&)>& output) const {
  for (const Entry& entry : entries_) {
    Fields fields;
    try {
      if (!entry.error.empty()) fail(entry.error);
      const std::string name = output(entry);
      fields = fields_of(entry);
      if (!name.empty()) fields.emplace_back("output", text_variant(name));
    } catch (...) {
      fields = {{"error", text_variant(error_for_one_file())}};
    }
    reporter_.result(fields, entry.page, &entry == &entries_.back() || (&entry)[1].file != entry.file);
  }
}

}  // namespace correlate::gimp
