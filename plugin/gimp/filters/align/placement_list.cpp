#include "filters/align/placement_list.h"

#include "jobs/align_wording.h"
#include "jobs/text.h"

namespace correlate::gimp {

bool list_placements(const AlignInputs& inputs, std::span<const std::optional<align::Placement>> placements,
                     const std::function<const char*(int)>& why_skipped, int chosen, bool misfit_shows,
                     Preview& preview) {
  const auto count = static_cast<int>(placements.size());
  int aligned = 0, pending = 0, worst = -1, skipped = -1;
  for (int index = 0; index < count; ++index) {
    const std::optional<align::Placement>& placement = placements[index];
    PreviewRow& row = preview.rows.emplace_back(inputs.layers[index].name);
    if (index == inputs.reference) {
      row.result = _("reference");
    } else if (const char* reason = why_skipped(index)) {
      row.result = format(_("skipped: %s"), reason);
      row.warns = true;
      if (skipped < 0 || index == chosen) skipped = index;
    } else if (!placement) {
      row.result = "…";
      ++pending;
    } else {
      row.result = describe(placement->motion);
      row.misfit = format(_("%.1f px"), placement->misfit);
      row.warns = misfit_shows && placement->misfit > visible_misfit;
      if (row.warns && (worst < 0 || placement->misfit > placements[worst]->misfit)) worst = index;
      ++aligned;
    }
  }
  preview.caption =
      format(pending > 0 ? _("Layers aligned so far: %d of %d.") : _("Layers aligned: %d of %d."), aligned,
             count - 1);
  const bool needs_stitching = inputs.options.arrangement == align::Arrangement::mosaic &&
                               std::ranges::any_of(placements, [](const auto& one) {
                                 return one && one->plane != align::Plane::fits;
                               });
  if (needs_stitching) {
    (preview.caption += ' ') += needs_stitching_message();
  } else if (skipped >= 0) {
    (preview.caption += ' ') +=
        format(_("\"%s\": %s."), inputs.layers[skipped].name.c_str(), why_skipped(skipped));
  } else if (worst >= 0) {
    (preview.caption += ' ') +=
        misfit_message(inputs.layers[worst].name, placements[worst]->misfit, inputs.options);
  }
  return preview.warns = needs_stitching || skipped >= 0 || worst >= 0;
}

}  // namespace correlate::gimp
