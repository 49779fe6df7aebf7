#include "worker/align_files.h"

#include "host/gimp_enums.h"
#include "procedures/procedures.h"
#include "worker/file_stack.h"
#include "worker/output_files.h"

namespace correlate::gimp {
namespace {

void note_other_shapes(const Order& order, const FileStack& stack, const Call& call) {
  for (std::size_t index = 0; index < order.transforms.size(); ++index) {
    const Recorded& then = order.transforms[index];
    const Size now = stack[index].format.size;
    // Either size may have been rounded.
    const double slack = 0.005 + 1 / std::min({then.width, then.height, 1.0 * now.width, 1.0 * now.height});
    if (stack[index].layer != host::none &&
        std::abs(now.width * then.height / (now.height * then.width) - 1) > 2 * slack)
      call.batch->note(
          format(_("\"%s\" has %d × %d pixels, which is not the shape of the %.0f × %.0f that were "
                   "measured, so the moves are stretched. If it was cropped or turned, measure again."),
                 stack.name_of(stack[index]).c_str(), now.width, now.height, then.width, then.height));
  }
}

// By layer, scaled to the sizes of these files.
std::map<int, align::Placement> recalled_placements(const Order& order, const FileStack& stack) {
  std::map<int, align::Placement> placements;
  const auto enlargement = [&](std::size_t index) {
    const Size size = stack[index].format.size;
    return Transform::affine(size.width / order.transforms[index].width,
                             {0, size.height / order.transforms[index].height}, 0);
  };
  for (std::size_t index = 0; index < order.transforms.size(); ++index) {
    if (stack[index].layer == host::none) continue;
    Recorded recorded = order.transforms[index];
    // The documented form of a matrix loses its sign.
    if (Transform(recorded.matrix).depth_at({recorded.width / 2, recorded.height / 2}) < 0)
      for (double& element : recorded.matrix) element = -element;
    const Transform onto = enlargement(order.reference),
                    pose = onto.after(Transform(recorded.matrix)).after(enlargement(index).inverse());
    placements[stack[index].layer] = {.failure = std::nullopt,
                                      .warp = pose,
                                      .score = recorded.score,
                                      .misfit = recorded.misfit * onto.scale()};
  }
  return placements;
}

// Its numbers have been kept, or at most put through the tone curve of sRGB or its inverse.
void restore_colours(int image, const FileStack::Entry& entry) {
  const auto handle = host::image_of(image);
  host::Image format = host::describe_image(image);
  if (std::exchange(format.linear, entry.format.linear) != entry.format.linear)
    require(gimp_image_convert_precision(handle, precision_of(format)));
  if (!entry.profile) return;
  if (entry.format.model == host::Model::gray && format.model != host::Model::gray)
    require(gimp_image_convert_grayscale(handle));
  require(gimp_image_set_color_profile(handle, entry.profile.get()));
}

// The layer alone on the canvas.
std::string export_layer(int image, const FileStack::Entry& entry, bool converted, OutputFiles& outputs) {
  const OwnedImage alone(new_image_like(image));
  const Size size = host::describe_image(image).size;
  require(gimp_image_resize(host::image_of(alone.id()), size.width, size.height, 0, 0));
  const host::Drawable copy = host::describe_drawable(host::copy_into(alone.id(), entry.layer)).value();
  if (!copy.bounds.contains({0, 0, size.width, size.height}))
    require(gimp_layer_add_alpha(host::layer_of(copy.id)));
  require(gimp_layer_resize_to_image_size(host::layer_of(copy.id)));
  // Programs that merge brackets need the exposure.
  if (entry.metadata) gimp_image_set_metadata(host::image_of(alone.id()), entry.metadata.get());
  if (!converted) restore_colours(alone.id(), entry);
  return outputs.write(alone.id(), entry.file, entry.page);
}

}  // namespace

void align_files(const Order& order, const Reporter& reporter, EngineTask& engine) {
  FileStack stack(order, reporter);
  stack.process([&](Call call) {
    const Procedure& procedure = find_procedure(align_name);
    // Unless the layers are saved, moving them would only take time.
    if (order.save.empty() && order.output_folder.empty() &&
        procedure.word(call.arguments, "apply") == "transform")
      call.arguments["apply"] = std::string("none");
    note_other_shapes(order, stack, call);
    stack.record(align_image(procedure, call, engine, recalled_placements(order, stack)));
    if (!order.save.empty()) save_atomically(stack.image(), order.save, reporter);
  });
  OutputFiles outputs(order, reporter);
  stack.report([&](const FileStack::Entry& entry) {
    return order.output_folder.empty() ? ""
                                       : export_layer(stack.image(), entry, !order.save.empty(), outputs);
  });
}

}  // namespace correlate::gimp
