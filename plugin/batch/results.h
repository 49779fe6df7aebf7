#pragma once

#include <set>

#include "command_line.h"

namespace correlate::batch {

// Prints a line of JSON for each file in turn, and on a terminal, the progress.
class Results {
 public:
  explicit Results(const Request& request);
  ~Results() { show_progress(""); }
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  // `fields` is a dictionary. Unless it is the `last`, another page of the same file follows.
  void add(GVariant* fields, bool last);
  void add_error(const std::string& message, bool last = true);
  // Once for each text.
  void note(const std::string& text);
  void progress(double done);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] bool any_failed() const { return any_failed_; }

 private:
  void show_progress(const std::string& text);

  const Request& request_;
  bool on_terminal_;
  std::string shown_;
  std::set<std::string> noted_;
  int count_ = 0;
  bool any_failed_ = false;
};

}  // namespace correlate::batch
