#include "command/file_names.h"
#include "command/retouched.h"
#include "jobs/map.h"
#include "jobs/map_painter.h"
#include "jobs/replace.h"

namespace correlate::command {
namespace {

void search_each(Run& run, KeptMetadata kept,
                 const std::function<void(const Scene&, const SearchSource&, Progress&)>& search) {
  const Lazy<Picture> pattern =
      common_picture(run, run.request.pattern, _("The pattern \"%s\" cannot be used. %s"));
  for_each_scene(run, kept, valid_text(run.request.pattern), [&](const Scene& scene) {
    const Layer& layer = scene.picture.layer;
    Progress progress(scene.listener, "");
    search(scene,
           {layer.size, (*pattern).layer.size, std::nullopt, 0,
            [&](const RowsMoved&, Allocator) { return Inputs{layer, as_for(*pattern, scene)}; }},
           progress);
  });
}

Copies copies_in(Run& run, const FindSettings& settings, const Scene& scene, const SearchSource& source,
                 Progress& progress, Span span) {
  // Advice is for the first try, and would double the time of a long batch.
  Copies copies = find_copies(settings, source, scene.page.file == 0 && scene.page.index == 0, run.engine,
                              progress, span);
  if (!copies.advice.empty()) progress.note(_("The first file has no match.") + copies.advice);
  return copies;
}

// For the thread that prints the line. It holds no pixels.
std::function<Fields()> fields_of(const Copies& copies) {
  return [matches = copies.findings.matches, pattern = copies.inputs.pattern.rect(),
          settings = copies.settings] {
    std::vector<GVariant*> rows;
    rows.reserve(matches.size());
    for (const auto& [pose, score] : matches)
      rows.push_back(dictionary_of(
          named_numbers(std::array{"x", "y", "angle", "scale", "score"}, row_of(pose, pattern, score))));
    Fields fields{{"matches", g_variant_new_array(G_VARIANT_TYPE_VARDICT, rows.data(), rows.size())}};
    if (settings.automatic)
      fields.emplace_back("threshold", g_variant_new_double(settings.options.threshold));
    return fields;
  };
}

Picture picture_of(const Map& map, Output output, const Request& request) {
  const Size size = map.scores.placements().size();
  const bool values = output == Output::values;
  const PixelFormat pixels{is_coloured(output) ? 3 : 1, values ? SampleType::f32 : SampleType::u8,
                           srgb_encoding};
  const int components = pixels.colours + (values ? 0 : 1);
  const std::shared_ptr<std::byte> memory =
      allocate_pages(size.area() * components * sample_size(pixels.type));
  map_painter(map.scores, output, pixels)({0, 0, size.width, size.height}, memory.get());
  // So that no format puts the numbers through a tone curve, or gives them a profile.
  const bool linear = values && format_of(request.extension).value_or(FileFormat::tiff) == FileFormat::tiff;
  return {{size, components, {memory, pixels.type}, {}, {}}, {{}, linear}};
}

}  // namespace

void map_files(Run& run) {
  const MapSettings settings(run.request.procedure, run.request.arguments);
  run.engine.start(settings.device, settings.method);
  search_each(
      run, KeptMetadata::none, [&](const Scene& scene, const SearchSource& source, Progress& progress) {
        const Map map = compute_map(settings, source, run.engine, progress, {});
        if (map.is_flat) progress.note(flat_pattern_warning());
        run.results.add(
            scene.page, [&run, output = settings.output, map, page = scene.page, document = scene.document] {
              const Draft draft = run.request.output_folder.empty()
                                      ? Draft()
                                      : run.outputs.put_in_folder(picture_of(map, output, run.request),
                                                                  page.file, *document, page.index);
              return [draft, best = std::array{map.best.x, map.best.y, map.best.score}] {
                const std::string path = draft ? draft() : "";
                Fields fields = named_numbers(std::array{"x", "y", "score"}, best);
                if (draft) fields.emplace_back("output", text_variant(path));
                return fields;
              };
            });
      });
}

void find_in_files(Run& run) {
  const FindSettings settings(run.request.procedure, run.request.arguments);
  run.engine.start(settings.device);
  search_each(
      run, KeptMetadata::none, [&](const Scene& scene, const SearchSource& source, Progress& progress) {
        run.results.add(scene.page, fields_of(copies_in(run, settings, scene, source, progress, {}))());
      });
}

void replace_in_files(Run& run) {
  const ReplaceSettings settings(run.request.procedure, run.request.arguments);
  run.engine.start(settings.device);
  std::optional<Lazy<Picture>> picture;
  if (!run.request.source.empty())
    picture = common_picture(run, run.request.source, _("The replacement \"%s\" cannot be used. %s"));
  search_each(run, run.request.metadata,
              [&](const Scene& scene, const SearchSource& source, Progress& progress) {
                const Replacement replacement{
                    picture ? std::optional(as_for(**picture, scene)) : std::nullopt, settings.matches_light};
                const Copies copies = copies_in(run, settings, scene, source, progress, {0, 0.5});
                const std::vector<find::Found>& matches = copies.findings.matches;
                const retouch::Overlay overlay =
                    matches.empty() ? retouch::Overlay()
                                    : replacement.of(copies, matches, run.engine, progress, {0.5, 1});
                add_retouched(run, scene,
                              {replacement.name(), overlay.bounds(),
                               [overlay](const Rect& area) { return overlay.alone(area); }, overlay},
                              fields_of(copies));
              });
}

}  // namespace correlate::command
