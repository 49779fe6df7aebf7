#include "command/transforms.h"
#include "jobs/tile_collector.h"

namespace correlate::command {
namespace {

class AlignFiles {
 public:
  explicit AlignFiles(Run& run)
      : run_(run),
        request_(run.request),
        settings_(request_.procedure, request_.arguments),
        stack_(run),
        progress_(run.results.listener({FileStack::loading.to, 1}), "") {
    settings_.options.explained = request_.explain;
    run.engine.start(settings_.device);
  }

  void run() {
    const std::optional<Transforms> recorded =
        request_.transforms.empty() ? std::nullopt
                                    : std::optional<Transforms>(std::in_place, request_, stack_);
    stack_.process([&] {
      const align::Layers layers = stack_.layers();
      const Alignment alignment(settings_, layers,
                                recorded ? recorded->placements(settings_.options, progress_)
                                         : measure_layers(layers, settings_.options, run_.engine, progress_,
                                                          {0, request_.writes_pictures() ? 0.5 : 1}));
      stack_.record(alignment.outcomes());
      canvas_ = layers.places[layers.reference];
      if (request_.writes_pictures()) canvas_ = alignment.fitted_canvas(canvas_, progress_);
      if (settings_.apply != Apply::none)
        for (const Move& move : alignment.moves) moves_.emplace(&stack_.frame(move.index), move);
      if (!request_.save.empty()) save_layers(static_cast<int>(layers.places.size()));
    });
    stack_.report([&](const FileStack::Entry& entry) -> FileStack::Writer {
      if (request_.output_folder.empty()) return nullptr;
      return [&outputs = run_.outputs, picture = moved(entry, canvas_), page = entry.page,
              document = entry.document] {
        return outputs.put_in_folder(picture, page.file, *document, page.index);
      };
    });
  }

 private:
  // One that could not be aligned stays where it is.
  [[nodiscard]] Move move_of(const FileStack::Entry& entry) const {
    return moves_.contains(&entry) ? moves_.at(&entry) : Move{0, entry.picture.layer.rect(), {}};
  }

  // `area` of the canvas, with just this page on it.
  Picture moved(const FileStack::Entry& entry, const Rect& area) {
    const Move move = move_of(entry);
    Picture picture = entry.picture;
    const Layer& own = entry.picture.layer;
    const bool shifted = move.by_offsets().has_value();
    if (shifted && move.bounds() == area) return picture;
    const bool alpha = own.has_alpha() || !shifted || !move.bounds().contains(area);
    const TileCollector collector(area, own.colours() + (alpha ? 1 : 0), own.pixels.type);
    Resampling resampling = move.resampling(Interpolation::lanczos, picture.space.encoding());
    resampling.area = intersection(resampling.area, area);
    if (shifted) {
      collector.add(move.bounds(),
                    widened(own, own.pixels.type, collector.layer().components).pixels.data.get());
    } else if (!resampling.area.empty()) {
      run_.engine.run(
          [&](Correlator& correlator, const Control& control) {
            warp_layer(correlator.context(), own, resampling,
                       std::bind_front(&TileCollector::add, &collector), control);
          },
          progress_, Span{0.5, 1}.part(share_done_, share_done_ + share()));
    }
    share_done_ += share();
    picture.layer = collector.layer();
    return picture;
  }

  [[nodiscard]] double share() const {
    return (request_.save.empty() || request_.output_folder.empty() ? 1 : 0.5) /
           static_cast<double>(stack_.entries.size());
  }

  void save_layers(int count) {
    XcfImage image{canvas_.size(), stack_.entries[stack_.reference].picture, {}};
    for (int index = count - 1; index >= 0; --index) {
      const FileStack::Entry& entry = stack_.frame(index);
      const Rect bounds = move_of(entry).bounds();
      image.layers.push_back({std::filesystem::path(stack_.name_of(entry)).filename().string(),
                              [this, &entry, bounds] { return moved(entry, bounds); },
                              {bounds.x - canvas_.x, bounds.y - canvas_.y}});
    }
    run_.outputs.save(image)();
  }

  Run& run_;
  const Request& request_;
  AlignSettings settings_;
  FileStack stack_;
  Progress progress_;
  Rect canvas_;
  std::map<const FileStack::Entry*, Move> moves_;
  double share_done_ = 0;
};

}  // namespace

void align_files(Run& run) {
  AlignFiles(run).run();
}

}  // namespace correlate::command
