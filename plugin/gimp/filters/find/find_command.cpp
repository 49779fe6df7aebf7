#include "filters/find/find_command.h"

#include <libgimp/gimp.h>

#include "filters/find/mark_matches.h"
#include "filters/find/picks.h"
#include "host/painted_layer.h"

namespace correlate::gimp {
namespace {

// A vector must fit one of the interpreter's segments of 25,000 cells, at two numbers a cell.
constexpr std::size_t most_matches_for_script_fu = 9999;

}  // namespace

Picked::Picked(const FindSettings& settings, const Call& call, const Roles& roles, EngineTask& engine,
               Progress& progress, Span span)
    : copies(find_copies(settings, roles.source(), call.picks.empty(), engine, progress, span)),
      matches(with_picks(copies.on_canvas(), call.picks, copies.inputs.pattern.rect())) {
  for (const auto& [pose, score] : matches)
    std::ranges::copy(row_of(pose, copies.inputs.pattern.rect(), score), std::back_inserter(rows));
  if (matches.size() > most_matches_for_script_fu && call.mode == RunMode::scripted)
    progress.note(format(_("There are %d matches, and Script-Fu crashes on more than %d. In Script-Fu, "
                           "lower \"max-matches\"; Python and the command gimp-correlate take any number."),
                         static_cast<int>(matches.size()), static_cast<int>(most_matches_for_script_fu)));
  if (!matches.empty() || !call.picks.empty()) return;
  const std::string hint =
      roles.pattern && roles.selection ? std::string(" ") + selection_limits_message() : "";
  progress.note(no_match_message(copies.findings, copies.settings.options.threshold) + hint + copies.advice);
}

Values find_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const FindSettings settings(procedure, call.arguments);
  const auto output = procedure.choice<FindOutput>(call.arguments, "output");
  const Roles roles(call);
  if (output == FindOutput::numbers) require_full_colour(call.image);
  constexpr Span searching{0, 0.9};
  Progress progress(gimp_listener(), _("Searching"));
  const Picked picked(settings, call, roles, engine, progress, searching);
  if (!picked.matches.empty() && output != FindOutput::none) {
    std::vector<Transform> poses(picked.matches.size());
    std::ranges::transform(picked.matches, poses.begin(), &find::Found::pose);
    progress.show(_("Marking the matches"), searching.to);
    (output == FindOutput::selection ? select_matches
     : output == FindOutput::path
         ? outline_matches
         : number_matches)(call.image, find::Shape(picked.copies.inputs.pattern), poses);
    if (call.mode != RunMode::scripted) gimp_displays_flush();
  }
  return {{"matches", picked.rows}, {"device-used", engine.device_used()}};
}

}  // namespace correlate::gimp
