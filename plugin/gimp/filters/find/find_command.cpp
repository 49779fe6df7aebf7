#include "filters/find/find_command.h"

#include <libgimp/gimp.h>

#include "filters/find/mark_matches.h"
#include "filters/find/picks.h"
#include "filters/inputs.h"
#include "jobs/find.h"

namespace correlate::gimp {
namespace {

// A vector must fit one of the interpreter's segments of 25,000 cells, at two numbers a cell.
constexpr std::size_t most_matches_for_script_fu = 9999;

}  // namespace

Values find_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const FindSettings settings(procedure, call.arguments);
  const Roles roles(call);
  constexpr Span searching{0, 0.9};
  Progress progress(gimp_listener(), _("Searching"));
  const auto [findings, pattern, advice] =
      find_copies(settings, roles.source(), call.picks.empty(), engine, progress, searching);

  std::vector<Transform> poses;
  std::vector<double> rows;
  for (const auto& [pose, score] : with_picks(findings.matches, call.picks, pattern.rect())) {
    poses.push_back(pose);
    std::ranges::copy(row_of(pose, pattern.rect(), score), std::back_inserter(rows));
  }
  if (poses.size() > most_matches_for_script_fu && call.mode == RunMode::scripted)
    progress.note(format(_("There are %d matches, and Script-Fu crashes on more than %d. In Script-Fu, "
                           "lower \"max-matches\"; Python and the command gimp-correlate take any number."),
                         static_cast<int>(poses.size()), static_cast<int>(most_matches_for_script_fu)));
  if (poses.empty()) {
    const std::string hint =
        roles.pattern && roles.selection ? std::string(" ") + selection_limits_message() : "";
    if (call.picks.empty())
      progress.note(no_match_message(findings, settings.options.threshold) + hint + advice);
  } else if (settings.output != FindOutput::none) {
    progress.show(_("Marking the matches"), searching.to);
    (settings.output == FindOutput::selection ? select_matches : outline_matches)(
        call.image, find::Shape(pattern), poses);
    if (call.mode != RunMode::scripted) gimp_displays_flush();
  }
  return {{"matches", rows}, {"device-used", engine.device_used()}};
}

}  // namespace correlate::gimp
