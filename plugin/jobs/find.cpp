#include "jobs/find.h"

#include "find/faint.h"
#include "find/threshold.h"
#include "jobs/procedures.h"

namespace correlate::jobs {
namespace {

// So many peaks show where the copies end. With more copies, the usual threshold serves.
constexpr int surveyed_peaks = 200;
// The lowest score that is looked at for that. A search with turns follows every rough match, so it stops
// higher.
constexpr double lowest_upright = 0, lowest_turned = 0.3;
// A threshold that is judged by chance's scores stays within these.
constexpr double least_faint_score = 0.25, highest_faint_chance = 0.5, highest_chance = 0.93;
// A faint spot's copies may be so many times as strong as a faint thing is.
constexpr double faint_leeway = 1.5;

// The ways of treating the pattern's background that could differ. The first is for when none shows a gap.
std::vector<Terms> rival_terms(const Inputs& inputs, Terms terms) {
  terms.isolate = terms.faint = false;
  std::vector<Terms> rivals{terms, terms};
  (terms.measure == Measure::normalized && find::is_faint(inputs.pattern) ? rivals[0].faint
                                                                          : rivals[0].isolate) = true;
  if (rivals[0].isolate && inputs.thing(rivals[0]).selection.data == inputs.pattern.selection.data)
    rivals.pop_back();
  return rivals;
}

double threshold_for(std::span<const double> scores, const std::optional<find::Gap>& gap, const Terms& terms,
                     double usual) {
  const std::optional<double> chance = find::beyond_chance(scores);
  // Faint things come in all strengths, down to the noise.
  if (terms.faint)
    return std::clamp(chance.value_or(highest_faint_chance), least_faint_score, highest_faint_chance);
  if (gap) return gap->threshold;
  // A plain pattern reaches the usual threshold by chance. If all the peaks do, they are copies.
  return chance && scores.back() < usual ? std::clamp(*chance, usual, highest_chance) : usual;
}

// The score ignores contrast, so a round thing of any strength would pass for a faint spot.
find::Findings matches_of(Correlator& correlator, const Inputs& inputs, const Comparison& comparison,
                          const Terms& terms, const find::Options& options, const Control& control) {
  find::Findings findings = find::find_matches(correlator, comparison, options, control);
  if (terms.faint && terms.measure == Measure::normalized)
    std::erase_if(findings.matches, [&](const find::Found& match) {
      const Rect area = intersection(match.pose.bounds_of(inputs.pattern.rect()), inputs.scene.rect());
      return !find::is_faint(cropped(inputs.scene, area), faint_leeway);
    });
  return findings;
}

Search search_automatically(Correlator& correlator, const Inputs& inputs, const Comparison& given,
                            const FindSettings& settings, const Control& control) {
  const double usual = settings.terms.measure == Measure::edges ? edges_threshold : usual_threshold;
  find::Options wide = settings.options;
  wide.threshold = wide.max_angle > 0 || wide.max_scale > 1 ? lowest_turned : lowest_upright;
  wide.max_matches = surveyed_peaks;
  const std::vector<Terms> rivals = rival_terms(inputs, settings.terms);
  std::optional<Search> best;
  double widest = 0;
  for (double done = 0; const Terms& terms : rivals) {
    const Span span{done, done + 0.9 / static_cast<double>(rivals.size())};
    done = span.to;
    Search search{settings, inputs.compare(terms, control, given.scene)};
    if (best && search.comparison.is_flat()) continue;
    search.findings = matches_of(correlator, inputs, search.comparison, terms, wide, control.within(span));
    std::vector<double> scores(search.findings.matches.size());
    std::ranges::transform(search.findings.matches, scores.begin(), &find::Found::score);
    const std::optional<find::Gap> gap = find::widest_gap(
        scores, scores.size() < surveyed_peaks ? std::optional(wide.threshold) : std::nullopt, usual);
    if (best && !(gap && gap->width > widest)) continue;
    search.settings.terms = terms;
    search.settings.options.threshold = threshold_for(scores, gap, terms, usual);
    widest = gap ? gap->width : 0;
    best = search;
  }
  const find::Options& options = best.value().settings.options;
  std::vector<find::Found>& matches = best->findings.matches;
  std::erase_if(matches, [&](const find::Found& match) { return match.score < options.threshold; });
  if (matches.size() == surveyed_peaks)
    best->findings = matches_of(correlator, inputs, best->comparison, best->settings.terms, options,
                                control.within({0.9, 1}));
  matches.resize(std::min<std::size_t>(matches.size(), options.max_matches));
  return *best;
}

}  // namespace

FindSettings::FindSettings(const Procedure& procedure, const Values& values)
    : terms{std::array{Measure::normalized, Measure::difference, Measure::edges}.at(
                procedure.choice<int>(values, "measure")),
            values.contains("channels") && procedure.word(values, "channels") == "luminance"
                ? Channels::luminance
                : Channels::color,
            procedure.number(values, "min-overlap"), values.at("isolate") != Value(0),
            values.at("faint") != Value(0)},
      options{procedure.number(values, "threshold"),
              static_cast<int>(procedure.number(values, "max-matches")),
              procedure.number(values, "max-angle"), procedure.number(values, "max-scale")},
      automatic(values.at("automatic") != Value(0)),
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

Search search_in(Correlator& correlator, const Inputs& inputs, const Comparison& comparison,
                 FindSettings settings, const Control& control) {
  settings.options.centres = inputs.searched;
  return settings.automatic
             ? search_automatically(correlator, inputs, comparison, settings, control)
             : Search{settings, comparison,
                      matches_of(correlator, inputs, comparison, settings.terms, settings.options, control)};
}

std::vector<find::Found> moved_by(std::vector<find::Found> copies, Spot shift) {
  for (find::Found& copy : copies) copy.pose = Transform::translation(shift).after(copy.pose);
  return copies;
}

std::vector<find::Found> Copies::on_canvas() const {
  return moved_by(findings.matches, spot_of(inputs.origin));
}

Copies find_copies(const FindSettings& settings, const SearchSource& source, bool advises, EngineTask& engine,
                   Progress& progress, Span span) {
  source.check_limits(settings.terms.measure);
  engine.start(settings.device);
  const auto read = source.read_and_compare(settings.terms, engine, progress, span.part(0, 0.1));
  const Inputs& inputs = read.first;
  std::optional<Copies> copies;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        copies = {search_in(correlator, inputs, read.second, settings, control), inputs};
        if (advises && copies->findings.matches.empty())
          copies->advice =
              advice_on_edges(correlator, inputs, settings.terms, copies->settings.options, control);
      },
      progress, span.part(0.1, 1));
  return copies.value();
}

}  // namespace correlate::jobs
