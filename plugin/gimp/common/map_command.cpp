#include "common/map_command.h"

#include <libgimp/gimp.h>

#include "common/engine_task.h"
#include "common/inputs.h"
#include "common/map_layer.h"
#include "common/wording.h"
#include "core/best_match.h"

namespace correlate::gimp {
namespace {

constexpr std::size_t most_pixels = 2'000'000'000;

struct Settings {
  Settings(const Procedure& procedure, const Values& values)
      : measure(procedure.choice<Measure>(values, "measure")),
        extent(procedure.choice<Extent>(values, "extent")),
        channels(procedure.choice<Channels>(values, "channels")),
        min_overlap(procedure.number(values, "min-overlap")),
        output(procedure.choice<Output>(values, "output")),
        method(procedure.choice<Method>(values, "method")),
        device(std::get<std::string>(values.at("device"))) {
    if (measure == Measure::phase && method == Method::direct) throw Error(Fault::phase_needs_fft);
  }

  Measure measure;
  Extent extent;
  Channels channels;
  double min_overlap;
  Output output;
  Method method;
  std::string device;
};

[[noreturn]] void fail(const std::string& message) {
  throw Refusal(Refusal::Kind::failed, message);
}

struct Placements {
  // `scene` is on the canvas.
  Placements(const Roles& roles, Extent extent, const Rect& scene, Size pattern)
      : all(map_placements(extent, scene.size(), pattern)), computed(all) {
    if (all.empty())
      fail(format(
          _("The pattern (%d × %d) does not fit inside the scene (%d × %d), as the extent \"valid\" needs. "
            "Choose another extent, or swap the two layers."),
          pattern.width, pattern.height, scene.width, scene.height));
    if (roles.pattern && roles.selection)
      computed =
          intersection(all, placements_centred_in(roles.selection->moved(-scene.x, -scene.y), pattern));
    if (computed.empty())
      fail(
          _("The pattern's center cannot lie within the selection at this extent. Select a larger area, or "
            "choose "
            "the extent \"same\"."));
  }

  Rect all, computed;
};

void check_size(const Roles& roles, Size map) {
  for (const Size size : {roles.scene.bounds.size(), roles.pattern_size(), map})
    if (size.area() > most_pixels || std::max(size.width, size.height) > GIMP_MAX_IMAGE_SIZE)
      fail(format(
          _("%d × %d pixels is too large: layers and maps may have at most %d megapixels, and %d pixels on a "
            "side. Crop or scale the layers."),
          size.width, size.height, static_cast<int>(most_pixels / 1'000'000), GIMP_MAX_IMAGE_SIZE));
  const std::size_t working = 100 * mebibyte;
  const std::size_t needed = roles.bytes_to_read() + map.area() * sizeof(float) + working;
  if (const auto available = available_host_memory(); available && needed > *available)
    fail(format(
        _("These layers need %d MiB of memory, and %d MiB are free. Close other images and programs, or crop "
          "or scale the layers."),
        static_cast<int>(needed / mebibyte), static_cast<int>(*available / mebibyte)));
}

Comparison compare(const Inputs& inputs, const Settings& settings, const Control& control) {
  const auto scene = std::make_shared<PreparedLayer>(inputs.scene, control);
  const auto pattern = inputs.pattern.pixels.data == inputs.scene.pixels.data
                           ? scene
                           : std::make_shared<PreparedLayer>(inputs.pattern, control);
  return {scene, pattern, settings.measure, settings.channels, settings.min_overlap, control};
}

std::string layer_name(const Roles& roles) {
  const char* scene = roles.scene.name.c_str();
  if (roles.pattern) return format(_("Correlation of %s in %s"), roles.pattern->name.c_str(), scene);
  return roles.selection ? format(_("Correlation of the selection in %s"), scene)
                         : format(_("Autocorrelation of %s"), scene);
}

void warn_if_flat(const Comparison& comparison) {
  const PreparedLayer& pattern = *comparison.pattern;
  if ((comparison.measure == Measure::normalized || comparison.measure == Measure::phase) &&
      pattern.survey().whole().one_colour(pattern.layer().colours()))
    gimp_message(
        _("The pattern is one flat color, so every score is 0. Use the measure \"difference\" to find a "
          "color."));
}

}  // namespace

Values correlation_map(const Procedure& procedure, const Call& call) {
  const Settings settings(procedure, call.arguments);
  const Roles roles(call);
  check_size(roles, Placements(roles, settings.extent, roles.scene.bounds, roles.pattern_size()).all.size());

  constexpr Span reading{0, 0.1}, correlating{0.1, 0.9}, writing{0.9, 1};
  Progress progress(_("Reading the layers"));
  EngineTask engine(settings.device, settings.method, progress);
  const Inputs inputs = read_inputs(roles, [&](double done) {
    engine.check();
    progress.show(_("Reading the layers"), reading.at(done));
  });
  const Placements placements(roles, settings.extent,
                              inputs.scene.rect().moved(inputs.origin.x, inputs.origin.y),
                              inputs.pattern.size);
  const Comparison comparison = progress.follow(
      std::async(std::launch::async, [&] { return compare(inputs, settings, progress.control()); }),
      correlating);

  ScoreMap map(placements.all);
  std::optional<Match> best;
  const std::string device = engine.run(
      [&](Correlator& correlator) {
        correlator.fill(comparison, settings.method, placements.computed, map, progress.control());
        best = best_match(comparison, map, progress.control());
      },
      correlating);
  if (!best)
    fail(
        _("The pattern and the scene do not overlap enough at any placement. Lower the minimum overlap, or "
          "choose "
          "the extent \"full\"."));

  const Point anchor = map_anchor(settings.extent, inputs.pattern.size);
  const Point offset{inputs.origin.x + placements.all.x + anchor.x,
                     inputs.origin.y + placements.all.y + anchor.y};
  const host::Drawable layer =
      add_map_layer(map, settings.output, roles.scene, offset, layer_name(roles),
                    [&](double done) { progress.show(_("Writing the map"), writing.at(done)); });
  if (call.mode != RunMode::scripted) {
    if (layer.image != call.image) host::show_image(layer.image);
    gimp_displays_flush();
    warn_if_flat(comparison);
  }
  return {{"layer", layer.id},
          {"x", inputs.origin.x + best->x},
          {"y", inputs.origin.y + best->y},
          {"score", best->score},
          {"device-used", device}};
}

}  // namespace correlate::gimp
