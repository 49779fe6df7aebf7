#include "worker/merge_files.h"

#include "filters/merge/merge_command.h"
#include "host/gimp_enums.h"
#include "procedures/procedures.h"
#include "worker/file_stack.h"
#include "worker/output_files.h"

namespace correlate::gimp {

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
    // In its own encoding, or floats would come back changed.
    if (opaque && !host::describe_image(stack.image()).linear)
      gimp_layer_set_composite_space(host::layer_of(merged), GIMP_LAYER_COLOR_SPACE_RGB_PERCEPTUAL);
    if (opaque) require(gimp_layer_flatten(host::layer_of(merged)));
    if (stack.reference().metadata) gimp_image_set_metadata(image, stack.reference().metadata.get());
    save_atomically(stack.image(), order.save, reporter);
  });
  stack.report([&](const FileStack::Entry&) { return order.save; });
}

}  // namespace correlate::gimp
