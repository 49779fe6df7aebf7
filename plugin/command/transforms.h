#pragma once

#include "command/file_stack.h"

namespace correlate::command {

// The lines of an earlier run of align, for the pages of this one.
class Transforms {
 public:
  struct Line {
    std::string file;
    int page = 0;  // from 1, or 0 if it names none
    bool skipped = false;
    Warp warp{};
    double width = 0, height = 0, score = 0, misfit = 0;
  };

  // Refuses lines that do not fit. Tells the stack its reference, and which pages to skip.
  Transforms(const Request& request, FileStack& stack);

  // For the stack's frames, scaled to their sizes.
  [[nodiscard]] std::vector<align::Placement> placements(const align::Options& options,
                                                         const Progress& progress) const;

 private:
  const FileStack& stack_;
  std::vector<Line> lines_;  // for each entry
};

}  // namespace correlate::command
