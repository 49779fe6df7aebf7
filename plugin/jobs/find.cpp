#include "jobs/find.h"

#include "jobs/procedures.h"

namespace correlate::jobs {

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

Copies find_copies(const FindSettings& settings, const SearchSource& source, bool advises, EngineTask& engine,
                   Progress& progress, Span span) {
  source.check_limits(settings.terms.measure);
  engine.start(settings.device);
  const auto read = source.read_and_compare(settings.terms, engine, progress, span.part(0, 0.1));
  const Inputs& inputs = read.first;
  find::Options options = settings.options;
  options.centres = inputs.searched;
  Copies copies{{}, inputs.pattern};
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        copies.findings = find::find_matches(correlator, read.second, options, control);
        if (advises && copies.findings.matches.empty())
          copies.advice = advice_on_edges(correlator, inputs, settings.terms, options, control);
      },
      progress, span.part(0.1, 1));
  for (find::Found& match : copies.findings.matches)
    match.pose = Transform::translation(spot_of(inputs.origin)).after(match.pose);
  return copies;
}

}  // namespace correlate::jobs
