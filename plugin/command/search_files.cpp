#include "command/file_names.h"
#include "command/run.h"
#include "core/parallel.h"
#include "jobs/find.h"
#include "jobs/map.h"
#include "jobs/map_painter.h"

namespace correlate::command {
namespace {

// The pages of all the files in turn, each decoded on a thread of its own while earlier ones are searched.
class Scenes {
 public:
  struct Scene {
    Page page;
    std::shared_ptr<const Document> document;
    std::future<Picture> picture;
  };

  explicit Scenes(Run& run) : run_(run), budget_(available_host_memory().value_or(0) / 4) { read_ahead(); }

  std::optional<Scene> next() {
    if (ahead_.empty()) read_ahead();
    if (ahead_.empty()) return std::nullopt;
    Scene scene = std::move(ahead_.front());
    ahead_.pop_front();
    return scene;
  }

  // As many as fit the budget, if they are like `last`.
  void read_ahead(const Layer& last = {}) {
    const std::size_t bytes = last.size.area() * last.components * sample_size(last.pixels.type);
    const std::size_t wanted =
        bytes == 0
            ? 1
            : std::min<std::size_t>(budget_ / bytes, std::min(most_workers(), most_pictures_under_way));
    while (ahead_.size() < wanted && next_.file < run_.request.files.size()) begin_next();
  }

 private:
  void begin_next() {
    std::future<Picture> picture;
    try {
      if (next_.index == 0) {
        document_ = std::make_shared<Document>(run_.request.files[next_.file], run_.gimp, KeptMetadata::none);
        next_.count = document_->pages();
      }
      picture = std::async(std::launch::async,
                           [document = document_, page = next_.index, allocator = run_.engine.allocator()] {
                             return document->read(page, allocator);
                           });
    } catch (...) {
      std::promise<Picture> failure;
      failure.set_exception(std::current_exception());
      picture = failure.get_future();
    }
    ahead_.push_back({next_, document_, std::move(picture)});
    if (++next_.index == next_.count) next_ = {next_.file + 1};
  }

  Run& run_;
  std::size_t budget_;
  Page next_;
  std::shared_ptr<const Document> document_;
  std::deque<Scene> ahead_;
};

class Search {
 public:
  explicit Search(Run& run) : run_(run), request_(run.request), name_(valid_text(request_.pattern)) {
    if (request_.procedure.name == map_name) {
      const MapSettings& settings = map_.emplace(request_.procedure, request_.arguments);
      run.engine.start(settings.device, settings.method);
    } else {
      run.engine.start(find_.emplace(request_.procedure, request_.arguments).device);
    }
  }

  void through_all() {
    run_.outputs.make_folders();
    Scenes scenes(run_);
    const std::string trouble = read_pattern();
    while (std::optional<Scenes::Scene> scene = scenes.next()) {
      try {
        if (!trouble.empty()) fail(trouble);
        const Picture picture = scene->picture.get();
        scenes.read_ahead(picture.layer);
        search(*scene, picture);
      } catch (...) {
        run_.results.add_error(scene->page, error_for_one_file(name_));
      }
    }
  }

 private:
  // Returns what is wrong with it, if anything.
  std::string read_pattern() try {
    const Document document(request_.pattern, run_.gimp, KeptMetadata::none);
    if (document.pages() > 1)
      run_.results.listener().note(
          format(_("The pattern \"%s\" has several pages. The first is used."), name_.c_str()));
    pattern_ = document.read(0, run_.engine.allocator());
    return "";
  } catch (...) {
    return format(_("The pattern \"%s\" cannot be used. %s"), name_.c_str(), error_for_one_file().c_str());
  }

  void search(const Scenes::Scene& scene, const Picture& picture) {
    const Page page = scene.page;
    const Layer& layer = picture.layer;
    const SearchSource source{
        layer.size, pattern_.layer.size, std::nullopt, 0, [&](const RowsMoved&, Allocator) {
          return Inputs{layer, converted(pattern_, picture.space, layer.pixels.type, layer.colours()).layer};
        }};
    const double share = 1.0 / static_cast<double>(request_.files.size()), first = share * page.file;
    const Listener listener = run_.results.listener(
        Span{first, first + share}.part(1.0 * page.index / page.count, (page.index + 1.0) / page.count));
    if (map_) return add_map(scene, source, listener);

    Progress progress(listener, "");
    // Advice is for the first try, and would double the time of a long batch.
    const Copies copies =
        find_copies(*find_, source, page.file == 0 && page.index == 0, run_.engine, progress, {});
    if (!copies.advice.empty()) progress.note(_("The first file has no match.") + copies.advice);
    std::vector<GVariant*> matches;
    matches.reserve(copies.findings.matches.size());
    for (const auto& [pose, score] : copies.findings.matches)
      matches.push_back(dictionary_of(named_numbers(std::array{"x", "y", "angle", "scale", "score"},
                                                    row_of(pose, copies.pattern.rect(), score))));
    run_.results.add(
        page, {{"matches", g_variant_new_array(G_VARIANT_TYPE_VARDICT, matches.data(), matches.size())}});
  }

  void add_map(const Scenes::Scene& scene, const SearchSource& source, const Listener& listener) {
    Progress progress(listener, "");
    const Map map = compute_map(*map_, source, run_.engine, progress, {});
    if (map.is_flat) progress.note(flat_pattern_warning());
    run_.results.add(
        scene.page, [&run = run_, output = map_->output, map, page = scene.page, document = scene.document] {
          const Draft draft = run.request.output_folder.empty()
                                  ? Draft()
                                  : run.outputs.put_in_folder(picture_of(map, output, run.request), page.file,
                                                              *document, page.index);
          return [draft, best = std::array{map.best.x, map.best.y, map.best.score}] {
            const std::string path = draft ? draft() : "";
            Fields fields = named_numbers(std::array{"x", "y", "score"}, best);
            if (draft) fields.emplace_back("output", text_variant(path));
            return fields;
          };
        });
  }

  static Picture picture_of(const Map& map, Output output, const Request& request) {
    const Size size = map.scores.placements().size();
    const bool values = output == Output::values;
    const PixelFormat pixels{output == Output::heat ? 3 : 1, values ? SampleType::f32 : SampleType::u8,
                             srgb_encoding};
    const int components = pixels.colours + (values ? 0 : 1);
    const std::shared_ptr<std::byte> memory =
        allocate_pages(size.area() * components * sample_size(pixels.type));
    map_painter(map.scores, output, pixels)({0, 0, size.width, size.height}, memory.get());
    // So that no format puts the numbers through a tone curve, or gives them a profile.
    const bool linear = values && format_of(request.extension).value_or(FileFormat::tiff) == FileFormat::tiff;
    return {{size, components, {memory, pixels.type}, {}, {}}, {{}, linear}};
  }

  Run& run_;
  const Request& request_;
  std::string name_;  // of the pattern
  Picture pattern_;
  std::optional<MapSettings> map_;
  std::optional<FindSettings> find_;
};

}  // namespace

void search_files(Run& run) {
  Search(run).through_all();
}

}  // namespace correlate::command
