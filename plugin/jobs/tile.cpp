#include "jobs/tile.h"

#include "jobs/limits.h"
#include "jobs/text.h"
#include "jobs/whole_area.h"

namespace correlate::jobs {
namespace {

// If the largest opaque rectangle is under this share of a texture, its transparency is part of the pattern.
// A picture that was turned has a half.
constexpr double least_opaque_share = 0.35;

Rect largest_rectangle(const Layer& layer, const Rect& within, double least_weight) {
  WholeArea whole(within, {0, SampleType::u8, {}});
  PixelRun run;
  std::vector<std::byte> row(within.width);
  for (int y = within.y; y < within.bottom(); ++y) {
    run.read(layer, std::nullopt, within.x, y, within.width);
    std::ranges::transform(run.weights, row.begin(), [&](double weight) {
      return weight >= least_weight ? std::byte{255} : std::byte{};
    });
    whole.add({within.x, y, within.width, 1}, row.data());
  }
  return whole.largest();
}

}  // namespace

TileSettings::TileSettings(const Procedure& procedure, const Values& values)
    : options{static_cast<int>(procedure.number(values, "size")),
              procedure.word(values, "lighting") == "even"},
      device(std::get<std::string>(values.at("device"))) {}

void TileSettings::check_limits(Size texture, std::size_t bytes_to_read) const {
  const Size tile{options.least_side, options.least_side};
  for (const Size size : {texture, tile}) check_size(size);
  // Three copies of the texture as floats.
  check_memory(bytes_to_read + texture.area() * 36 +
               tile.area() * bytes_to_read / std::max<std::size_t>(texture.area(), 1));
}

retouch::Tile tile_of(Correlator& correlator, const Layer& texture, const TileSettings& settings,
                      const Control& control) {
  Rect area = texture.selection.data
                  ? largest_rectangle({texture.size, 1, texture.selection, texture.selection, {}},
                                      texture.rect(), 0.5)
                  : texture.rect();
  const PreparedLayer layer({texture.size, texture.components, texture.pixels, texture.mask, {}}, control);
  if (layer.survey().whole().count == 0) throw Error(Fault::empty_scene);
  if (!layer.survey().whole().opaque)
    if (const Rect opaque = largest_rectangle(layer.layer(), area, 0.99);
        static_cast<double>(opaque.area()) >=
        least_opaque_share * static_cast<double>(intersection(weighted_bounds(layer.layer()), area).area()))
      area = opaque;
  if (std::min(area.width, area.height) < retouch::least_texture_side)
    fail(format(_("The texture is too small for a tile. Select a part of at least %d × %d pixels."),
                retouch::least_texture_side, retouch::least_texture_side));
  return make_tile(correlator, layer, area, settings.options, control);
}

retouch::Tile tile_of(const Layer& texture, const TileSettings& settings, EngineTask& engine,
                      Progress& progress, Span span) {
  retouch::Tile tile;
  engine.run([&](Correlator& correlator,
                 const Control& control) { tile = tile_of(correlator, texture, settings, control); },
             progress, span);
  return tile;
}

std::vector<double> numbers_of(const std::optional<retouch::Lattice>& lattice) {
  if (!lattice) return {};
  const auto [one, other] = lattice->steps();
  return {one.real(), one.imag(), other.real(), other.imag()};
}

std::string repeat_message(const retouch::Lattice& lattice, int level) {
  std::vector<double> steps = numbers_of(lattice);
  // Adding zero gets rid of negative zero.
  for (double& step : steps) step = std::round(std::ldexp(step, level) * 10) / 10 + 0.0;
  return format(_("It repeats after steps of (%.1f, %.1f) and (%.1f, %.1f) pixels."), steps[0], steps[1],
                steps[2], steps[3]);
}

}  // namespace correlate::jobs
