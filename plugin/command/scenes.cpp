#include "command/scenes.h"

#include "core/parallel.h"

namespace correlate::command {
namespace {

// The pages of all the files in turn, each decoded on a thread of its own while earlier ones are searched.
class Scenes {
 public:
  struct Pending {
    Page page;
    std::shared_ptr<const Document> document;
    std::future<Picture> picture;
  };

  Scenes(Run& run, KeptMetadata kept)
      : run_(run), kept_(kept), budget_(available_host_memory().value_or(0) / 4) {
    read_ahead();
  }

  std::optional<Pending> next() {
    if (ahead_.empty()) read_ahead();
    if (ahead_.empty()) return std::nullopt;
    Pending scene = std::move(ahead_.front());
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
        document_ = std::make_shared<Document>(run_.request.files[next_.file], run_.gimp, kept_);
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
  KeptMetadata kept_;
  std::size_t budget_;
  Page next_;
  std::shared_ptr<const Document> document_;
  std::deque<Pending> ahead_;
};

}  // namespace

void for_each_scene(Run& run, KeptMetadata kept, const std::string& model,
                    const std::function<void(const Scene&)>& work) {
  run.outputs.make_folders();
  Scenes scenes(run, kept);
  while (std::optional<Scenes::Pending> next = scenes.next()) {
    const Page page = next->page;
    try {
      const double share = 1.0 / static_cast<double>(run.request.files.size()), first = share * page.file;
      const Scene scene{page, next->document, next->picture.get(),
                        run.results.listener(Span{first, first + share}.part(
                            1.0 * page.index / page.count, (page.index + 1.0) / page.count))};
      scenes.read_ahead(scene.picture.layer);
      work(scene);
    } catch (...) {
      run.results.add_error(page, error_for_one_file(model));
    }
  }
}

Lazy<Picture> common_picture(Run& run, const std::string& path, const char* cannot_be_used) {
  const auto read = [&run, path, cannot_be_used] {
    const std::string name = valid_text(path);
    try {
      const Document document(path, run.gimp, KeptMetadata::none);
      if (document.pages() > 1)
        run.results.listener().note(format(_("\"%s\" has several pages. The first is used."), name.c_str()));
      return document.read(0, run.engine.allocator());
    } catch (...) {
      fail(format(cannot_be_used, name.c_str(), error_for_one_file().c_str()));
    }
  };
  return Lazy<Picture>([picture = std::async(std::launch::async, read).share()] { return picture.get(); });
}

}  // namespace correlate::command
