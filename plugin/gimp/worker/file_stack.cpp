#include "worker/file_stack.h"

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
                               {"width", g_variant_new_int32(entry.size.width)},
                               {"height", g_variant_new_int32(entry.size.height)}});
  return fields;
}

}  // namespace

FileStack::FileStack(const Order& order, const Reporter& reporter)
    : order_(order),
      reporter_(reporter),
      reference_(std::max(order.reference, 0)),
      entries_(order.files.size()) {
  reporter.progress(0);
  if (order.reference >= 0) load(reference_);
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    reporter.progress(loading.at(static_cast<double>(index) / static_cast<double>(entries_.size())));
    if (std::cmp_not_equal(index, order.reference))
      load(index);
    else if (image_ && entries_[index].layer != host::none)
      gimp_image_reorder_item(host::image_of(image()), host::item_of(entries_[index].layer),
                              host::item_of(host::none), 0);
  }
}

void FileStack::load(std::size_t index) try {
  if (!order_.transforms.empty() && order_.transforms[index].skipped)
    fail(_("Skipped, since the earlier run has an error in its line."));
  const Picture picture(order_.files[index], reporter_);
  const host::Image own = host::describe_image(picture.image.id());
  if (!image_) {
    image_.emplace(new_image_like(picture.image.id()));
    require(gimp_image_resize(host::image_of(image()), own.size.width, own.size.height, 0, 0));
    if (order_.reference < 0) reference_ = index;
  }
  widen_for(own);
  Entry& entry = entries_[index];
  entry.layer = host::copy_into(image(), picture.layer);
  entry.size = own.size;
  entry.metadata.reset(gimp_image_get_metadata(host::image_of(picture.image.id())));
  gimp_item_set_name(host::item_of(entry.layer),
                     taken(g_filename_display_basename(order_.files[index].c_str())).c_str());
} catch (...) {
  entries_[index].error = error_for_one_file();
}

// No file loses colour or precision to the others.
void FileStack::widen_for(const host::Image& file) {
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
  const auto name_of = [&](std::size_t index) { return valid_text(order_.files[index]); };
  if (reference().layer == host::none)
    fail(format(_("The reference \"%s\" could not be opened. Mend it, or choose another."),
                name_of(reference_).c_str()));
  if (std::ranges::count(entries_, host::none, &Entry::layer) + 1 == std::ssize(entries_))
    fail(format(_("It takes two files, and \"%s\" cannot be used. Mend it, or give another."),
                name_of(reference_ == 0 ? 1 : 0).c_str()));
  Call call{RunMode::scripted, image(), {reference().layer}, order_.arguments, reporter_.batch(working)};
  call.arguments["reference"] = reference().layer;
  call.arguments["layers"] = std::string("all");
  work(call);
} catch (...) {
  const std::string error = error_for_one_file();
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

void FileStack::report(const std::function<std::string(std::size_t)>& output) const {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Fields fields;
    try {
      if (!entries_[index].error.empty()) fail(entries_[index].error);
      const std::string name = output(index);
      fields = fields_of(entries_[index]);
      if (!name.empty()) fields.emplace_back("output", text_variant(name));
    } catch (...) {
      fields = {{"error", text_variant(error_for_one_file())}};
    }
    reporter_.result(fields);
  }
}

}  // namespace correlate::gimp
