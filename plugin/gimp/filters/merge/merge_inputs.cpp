#include "filters/merge/merge_inputs.h"

#include "filters/align/move.h"
#include "filters/inputs.h"
#include "filters/merge/merge_wording.h"
#include "filters/merge/provenance.h"
#include "procedures/procedures.h"

namespace correlate::gimp {
namespace {

// Merge has no argument for it, and the tiles of microscopes share little.
constexpr double least_overlap_of_pieces = 0.02;

align::Options options_for_merge(const Procedure& procedure, const Call& call) {
  align::Options options;
  if (procedure.word(call.arguments, "motion") != "none")
    options.motion = find_procedure(align_name).choice<align::Motion>(call.arguments, "motion");
  if (procedure.choice<merge::Method>(call.arguments, "method") == merge::Method::seams) {
    options.arrangement = align::Arrangement::mosaic;
    options.min_overlap = least_overlap_of_pieces;
  }
  // Only the command's lines tell of it.
  options.scored = call.batch.has_value();
  return options;
}

}  // namespace

MergeInputs::MergeInputs(const Procedure& procedure, const Call& call)
    : AlignInputs(procedure, call, options_for_merge(procedure, call),
                  _("There is nothing to merge: it takes two layers or more. Add layers with File > Open as "
                    "Layers, or "
                    "make more of them visible or selected. A group counts as one, so take its layers out to "
                    "merge them. An earlier result is not merged with its own sources."), is_merged_from),
      method(procedure.choice<merge::Method>(call.arguments, "method")),
      aligns(procedure.word(call.arguments, "motion") != "none"),
      without_ghosts(procedure.word(call.arguments, "ghosts") == "remove"),
      with_masks(procedure.word(call.arguments, "output") == "masks") {
  if (with_masks && (method == merge::Method::mean || method == merge::Method::median))
    refuse(_("A mean or a median cannot be shown by masks. Choose the output \"layer\", or another method."));
  if (image.model == host::Model::indexed)
    fail(_("An indexed image has too few colors for merged layers. Convert it with Image > Mode > RGB."));
  encoding = encoding_of(layers[reference]);
}

Layout MergeInputs::lay_out(const std::vector<align::Placement>& placements, const Reader& reader) const {
  Layout layout{std::vector<const char*>(layers.size()), {}, layers[reference].bounds, {}};
  std::vector<Move> moves;
  for (int index = static_cast<int>(layers.size()) - 1; index >= 0; --index) {
    const align::Placement& placement = placements[index];
    const Move move{index, layers[index], placement.warp};
    const char*& reason = layout.why_skipped[index];
    reason = placement.failure ? why_left_out(*placement.failure, options) : overstretched(move);
    if (reason == nullptr && method != merge::Method::seams &&
        intersection(move.bounds(), layout.area).empty())
      reason = _("it lies wholly beside the reference");
    if (reason != nullptr) continue;
    if (method == merge::Method::seams) layout.area = enclosure(layout.area, move.bounds());
    moves.push_back(move);
  }
  merge::Stack& stack = layout.stack = {
      {}, 0, layout.area.size(), image.model == host::Model::gray ? 1 : 3, layers[reference].type, encoding};
  std::size_t pixels = with_masks ? 0 : layout.area.area();
  for (const Move& move : moves) {
    if (move.index == reference) stack.reference = stack.count();
    const Rect& own = move.layer.bounds;
    const Warp warp = move.exact() ? *move.exact() : move.warp;
    stack.frames.push_back({own.size(),
                            warp.moved(-spot_of({own.x, own.y}), -spot_of({layout.area.x, layout.area.y})),
                            std::bind_front(reader, move.index)});
    layout.members.push_back(move.index);
    if (with_masks) pixels += stack.bounds_of(stack.count() - 1).area();
  }
  check_size(stack.size);
  check_memory(pixels * stack.pixel_bytes());
  return layout;
}

}  // namespace correlate::gimp
