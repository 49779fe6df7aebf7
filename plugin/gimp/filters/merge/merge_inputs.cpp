#include "filters/merge/merge_inputs.h"

#include "filters/merge/provenance.h"
#include "host/painted_layer.h"

namespace correlate::gimp {

MergeInputs::MergeInputs(const Procedure& procedure, const Call& call)
    : MergeSettings(procedure, call.arguments),
      AlignInputs(
          procedure, call, alignment,
          stitches
              ? _("There is nothing to stitch: it takes two layers or more. Add the photographs with File > "
                  "Open as Layers, or make more layers visible or selected.")
              : _("There is nothing to merge: it takes two layers or more. Add layers with File > Open as "
                  "Layers, or make more of them visible or selected. A group counts as one, so take its "
                  "layers "
                  "out to merge them. An earlier result is not merged with its own sources."),
          is_merged_from),
      pixels{image.model == host::Model::gray ? 1 : 3, layers[reference].type, encoding_of(call.image)} {
  require_full_colour(call.image);
  // A reference that was last used in another image is not among the layers.
  wish.has_reference = layers[reference].id == std::get<int>(call.arguments.at("reference")) ||
                       (wish.has_reference && call.mode != RunMode::repeated);
}

}  // namespace correlate::gimp
