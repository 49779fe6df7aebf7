#pragma once

#include "command/run.h"

namespace correlate::command {

// A page of one of the request's files.
struct Scene {
  Page page;
  std::shared_ptr<const Document> document;
  Picture picture;
  Listener listener;  // for its share of the run
};

// Calls `work` for each page in turn, which is to add its line. Later ones are decoded meanwhile. What it
// throws is the line's error, in which `model` names the pattern or the source.
void for_each_scene(Run& run, KeptMetadata kept, const std::string& model,
                    const std::function<void(const Scene&)>& work);

// The first page of a file that serves every scene. `cannot_be_used` has a %s for its name, and one for the
// cause. It is read in the background, and a fault is every scene's error.
Lazy<Picture> common_picture(Run& run, const std::string& path, const char* cannot_be_used);

}  // namespace correlate::command
