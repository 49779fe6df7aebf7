#include "common/find_command.h"

#include <libgimp/gimp.h>

#include "common/engine_task.h"
#include "common/mark_matches.h"
#include "common/wording.h"

namespace correlate::gimp {

FindSettings::FindSettings(const Procedure& procedure, const Values& values)
    : measure(procedure.choice<bool>(values, "measure") ? Measure::difference : Measure::normalized),
      channels(procedure.choice<bool>(values, "channels") ? Channels::luminance : Channels::color),
      min_overlap(procedure.number(values, "min-overlap")),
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

Values find_copies(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const FindSettings settings(procedure, call.arguments);
  const Roles roles(call);
  for (const Size size : {roles.scene.bounds.size(), roles.pattern_size()}) check_size(size);
  check_memory(roles.bytes_to_read());

  constexpr Span reading{0, 0.1}, searching{0.1, 0.9};
  engine.start(settings.device);
  Progress progress(call, _("Searching"));
  const Inputs inputs = read_inputs(roles, [&](double done) {
    engine.check();
    progress.show(_("Reading the layers"), reading.at(done));
  });
  std::optional<Comparison> comparison;
  progress.follow(
      [&] {
        comparison =
            inputs.compare(settings.measure, settings.channels, settings.min_overlap, progress.control());
      },
      searching);

  find::Options options = settings.options;
  options.centres = roles.searched_area(inputs.origin);
  find::Findings findings;
  const std::string device = engine.run(
      [&](Correlator& correlator) {
        findings = find::find_matches(correlator, *comparison, options, progress.control());
      },
      progress, searching);

  std::vector<Pose> poses;
  std::vector<double> rows;
  for (const auto& [pose, score] : findings.matches) {
    poses.push_back(Pose{1, spot_of(inputs.origin)}.after(pose));
    std::ranges::copy(row_of(poses.back(), inputs.pattern.rect(), score), std::back_inserter(rows));
  }
  if (poses.empty()) {
    gimp_message(no_match_message(findings, options.threshold).c_str());
  } else if (settings.output != FindOutput::none) {
    progress.show(_("Marking the matches"), searching.to);
    (settings.output == FindOutput::selection ? select_matches : outline_matches)(
        call.image, find::Shape(inputs.pattern), poses);
    if (call.mode != RunMode::scripted) gimp_displays_flush();
  }
  return {{"matches", rows}, {"device-used", device}};
}

}  // namespace correlate::gimp
