#pragma once

#include "command/run.h"
#include "jobs/align.h"

namespace correlate::command {

// The pages of a request's files, as the frames of one job.
class FileStack {
 public:
  struct Entry {
    Page page;
    std::shared_ptr<const Document> document{};
    std::string error{};  // why it takes no part, or has no result
    Picture picture{};
    Outcome outcome{};
  };
  // The rest of the progress is the work's.
  static constexpr Span loading{0, 0.2};

  // Counts the pages, and refuses too few.
  explicit FileStack(Run& run);

  // Decodes the pages, gives them one sample type and colour model, and runs `work`. If they are to be saved
  // in one file, they get the reference's colour space too. What fails is the error of every page that has
  // none yet.
  void process(const std::function<void()>& work);
  // For that work: the pages that could be read, the last first, as an image lists its layers.
  [[nodiscard]] align::Layers layers() const;
  [[nodiscard]] Entry& frame(int index) const { return *frames_[index]; }
  // If they wait in a file, they leave the memory again when the result is let go.
  [[nodiscard]] Layer pixels_of(int index) const;
  void record(std::span<const Outcome> outcomes) const;

  // A line for each page. `output` is asked for those without an error, and what it returns runs on another
  // thread; either may give nothing.
  using Writer = std::function<Draft()>;
  void report(const std::function<Writer(const Entry&)>& output);
  [[nodiscard]] std::string name_of(const Entry& entry) const;

  std::vector<Entry> entries;
  int reference = -1;  // among them; until it is given, the first that can be read

 private:
  void decode();
  void unify();
  // The fields of a line, with what --explain adds.
  [[nodiscard]] Fields explained(Fields fields, const Entry& entry) const;
  // Of many frames, or once memory is getting short, pixels wait in a file.
  [[nodiscard]] Layer stored(Layer layer);

  Run& run_;
  std::size_t memory_at_first_;
  std::atomic<std::size_t> held_ = 0;  // in bytes
  std::vector<Entry*> frames_;
};

}  // namespace correlate::command
