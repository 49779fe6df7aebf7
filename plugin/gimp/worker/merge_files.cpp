#include "worker/merge_files.h"

#include "core/parallel.h"
#include "filters/merge/merge_command.h"
#include "host/gimp_enums.h"
#include "host/pixel_transfer.h"
#include "procedures/procedures.h"
#include "worker/file_stack.h"
#include "worker/output_files.h"

namespace correlate::gimp {
namespace {

// Of an image's only layer. GIMP's own flattening takes floats through its tone curves, which changes them.
void drop_alpha(int layer) {
  const host::Drawable from = host::describe_drawable(layer).value();
  const Samples samples = read_samples(from, from.bounds, [](double) {});
  const std::size_t sample = sample_size(from.type), kept = (from.components - 1) * sample;
  const int opaque = host::new_layer(from.image, from.name, from.bounds.size(), false);
  write_samples(
      host::describe_drawable(opaque).value(),
      [&](const Rect& strip, std::byte* to) {
        copy_rows(to, kept, samples.data.get() + (kept + sample) * strip.y * strip.width, kept + sample, kept,
                  static_cast<int>(strip.area()));
      },
      [](double) {});
  const auto image = host::image_of(from.image);
  require(gimp_image_remove_layer(image, host::layer_of(layer)) &&
          gimp_image_insert_layer(image, host::layer_of(opaque), host::layer_of(host::none), 0));
}

}  // namespace

void merge_files(const Order& order, const Reporter& reporter, EngineTask& engine) {
  FileStack stack(order, reporter);
  stack.process([&](const Call& call) {
    const Procedure& procedure = find_procedure(merge_name);
    AlignReport report;
    const int merged = merge_image(procedure, call, engine, report);
    stack.record(report);
    if (merged == host::none)
      fail(
          _("There is nothing to merge, since no file fits the reference. If they are in place already, give "
            "--motion none."));
    const bool opaque = !gimp_drawable_has_alpha(host::drawable_of(stack.reference().layer)) &&
                        procedure.word(call.arguments, "method") != "seams" &&
                        procedure.word(call.arguments, "output") == "layer";
    const auto image = host::image_of(stack.image());
    for (const int layer : host::layers_of(stack.image()))
      if (layer != merged) require(gimp_image_remove_layer(image, host::layer_of(layer)));
    if (opaque) drop_alpha(merged);
    if (stack.reference().metadata) gimp_image_set_metadata(image, stack.reference().metadata.get());
    save_atomically(stack.image(), order.save, reporter);
  });
  stack.report([&](const FileStack::Entry&) { return order.save; });
}

}  // namespace correlate::gimp
