#pragma once

#include "command/metadata.h"
#include "geometry/rect.h"
#include "jobs/procedures.h"

namespace correlate::command {

// What the user has asked for. Paths are absolute, and empty for none.
struct Request {
  const Procedure& procedure;
  Values arguments;
  std::vector<std::string> files{}, names{};  // the latter as the user wrote them
  std::string pattern{}, transforms{};
  std::string source{};            // of a graft, or the replacement
  std::optional<Rect> selected{};  // a selection is this rectangle,
  std::string mask{};              // or this file
  int reference = -1;              // among the files
  std::string save{}, output_folder{};
  std::string extension{};  // of the pictures in that folder; by default as their precision needs
  bool overwrite = false, explain = false;
  int quality = 90;
  KeptMetadata metadata = KeptMetadata::safe;
  std::vector<std::string> gimp{};   // the words that start it, if they were given
  std::vector<std::string> notes{};  // on what the user may not expect

  [[nodiscard]] bool writes_pictures() const { return !save.empty() || !output_folder.empty(); }
};

}  // namespace correlate::command
