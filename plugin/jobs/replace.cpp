#include "jobs/replace.h"

#include "jobs/limits.h"
#include "jobs/text.h"

namespace correlate::jobs {

retouch::Erasure Replacement::operator()(Correlator& correlator, const Inputs& inputs, const Search& search,
                                         std::span<const find::Found> matches, const Control& control) const {
  // For each match, its hole and the pieces that cover it, with their margins.
  const std::size_t floats = weighted_bounds(inputs.pattern).grown(8).area() * 8 +
                             (picture ? weighted_bounds(*picture).area() * 4 : 0);
  check_memory(matches.size() * floats * sizeof(float));
  const SharedLayer& seen = search.comparison.scene;
  const SharedLayer scene =
      seen->background() ? std::make_shared<PreparedLayer>(inputs.scene, control) : seen;
  return retouch::replace_matches(
      correlator, *scene, {inputs.pattern, inputs.thing(search.settings.terms), picture, matches_light},
      matches, control);
}

retouch::Overlay Replacement::of(const Copies& copies, std::span<const find::Found> matches,
                                 EngineTask& engine, Progress& progress, Span span) const {
  retouch::Erasure erasure;
  progress.working = _("Retouching");
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        erasure = (*this)(correlator, copies.inputs, copies, matches, control);
      },
      progress, span);
  if (erasure.overlay.bounds().empty()) fail(not_erased_message());
  if (!erasure.complete) progress.note(not_erased_message());
  return std::move(erasure.overlay);
}

const char* Replacement::name() const {
  return picture ? _("Replaced matches") : _("Erased matches");
}

const char* not_erased_message() {
  return _(
      "A match with nothing opaque around it cannot be hidden by a new layer. Select such matches with Find "
      "Matches, and delete them.");
}

}  // namespace correlate::jobs
