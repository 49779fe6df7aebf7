#include "filters/find/find_command.h"

#include <libgimp/gimp.h>

#include "filters/find/mark_matches.h"
#include "filters/find/picks.h"
#include "host/wording.h"
#include "procedures/procedures.h"

namespace correlate::gimp {
namespace {

// A vector must fit one of the interpreter's segments of 25,000 cells, at two numbers a cell.
constexpr std::size_t most_matches_for_script_fu = 9999;

}  // namespace

FindSettings::FindSettings(const Procedure& procedure, const Values& values)
    : terms{std::array{Measure::normalized, Measure::difference, Measure::edges}.at(
                procedure.choice<int>(values, "measure")),
            procedure.word(values, "channels") == "luminance" ? Channels::luminance : Channels::color,
            procedure.number(values, "min-overlap"), values.at("isolate") != Value(0)},
      options{procedure.number(values, "threshold"),
              static_cast<int>(procedure.number(values, "max-matches")),
              procedure.number(values, "max-angle"), procedure.number(values, "max-scale")},
      output(procedure.choice<FindOutput>(values, "output")),
      device(std::get<std::string>(values.at("device"))) {}

std::string no_match_message(const find::Findings& findings, double threshold) {
  if (!findings.best)
    return _(
        "No match was found: the pattern does not overlap the layer enough anywhere. Lower the minimum "
        "overlap.");
  // Rounded down, so that it is a threshold which finds something.
  return format(_("No match was found. The best score was %g, and the threshold is %g."),
                std::floor(*findings.best * 1000) / 1000, threshold);
}

std::string advice_on_edges(Correlator& correlator, const Inputs& inputs, Terms terms, find::Options options,
                            const Control& control) {
  // The edges of a tiny pattern agree by chance all over.
  if (std::exchange(terms.measure, Measure::edges) == Measure::edges || inputs.pattern.size.area() < 200)
    return "";
  const Comparison comparison = inputs.compare(terms, control);
  options.threshold = edges_threshold;
  const auto count =
      comparison.is_flat()
          ? 0
          : static_cast<int>(find::find_matches(correlator, comparison, options, control).matches.size());
  return count == 0 ? ""
                    : ' ' + plural("The measure \"edges\" finds %d match with a threshold of 0.5.",
                                   "The measure \"edges\" finds %d matches with a threshold of 0.5.", count);
}

Values find_copies(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const FindSettings settings(procedure, call.arguments);
  const Roles roles(call);
  roles.check_limits(settings.terms.measure);

  constexpr Span reading{0, 0.1}, searching{0.1, 0.9};
  engine.start(settings.device);
  Progress progress(call, _("Searching"));
  const auto read = read_and_compare(roles, settings.terms, engine, progress, reading);
  const Inputs& inputs = read.first;
  const Comparison& comparison = read.second;

  find::Options options = settings.options;
  options.centres = roles.searched_area(inputs.origin);
  find::Findings findings;
  std::string advice;
  const std::string device = engine.run(
      [&](Correlator& correlator, const Control& control) {
        findings = find::find_matches(correlator, comparison, options, control);
        if (findings.matches.empty() && call.picks.empty() && (!call.batch || call.batch->wants_advice))
          advice = advice_on_edges(correlator, inputs, settings.terms, options, control);
      },
      progress, searching);

  for (find::Found& match : findings.matches)
    match.pose = Transform::translation(spot_of(inputs.origin)).after(match.pose);
  std::vector<Transform> poses;
  std::vector<double> rows;
  for (const auto& [pose, score] : with_picks(findings.matches, call.picks, inputs.pattern.rect())) {
    poses.push_back(pose);
    std::ranges::copy(row_of(pose, inputs.pattern.rect(), score), std::back_inserter(rows));
  }
  if (poses.size() > most_matches_for_script_fu && call.mode == RunMode::scripted && !call.batch)
    progress.note(format(_("There are %d matches, and Script-Fu crashes on more than %d. In Script-Fu, "
                           "lower \"max-matches\"; Python and the command gimp-correlate take any number."),
                         static_cast<int>(poses.size()), static_cast<int>(most_matches_for_script_fu)));
  if (poses.empty()) {
    const std::string hint = options.centres ? std::string(" ") + selection_limits_message() : "";
    if (!call.batch && call.picks.empty())
      progress.note(no_match_message(findings, options.threshold) + hint + advice);
    if (call.batch && !advice.empty()) progress.note(_("The first file has no match.") + advice);
  } else if (settings.output != FindOutput::none) {
    progress.show(_("Marking the matches"), searching.to);
    (settings.output == FindOutput::selection ? select_matches : outline_matches)(
        call.image, find::Shape(inputs.pattern), poses);
    if (call.mode != RunMode::scripted) gimp_displays_flush();
  }
  return {{"matches", rows}, {"device-used", device}};
}

}  // namespace correlate::gimp
