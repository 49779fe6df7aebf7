#pragma once

#include <deque>
#include <future>
#include <set>
#include <span>

#include "command/request.h"
#include "jobs/progress.h"

namespace correlate::command {

// The fields of one line, in order.
using Fields = std::vector<std::pair<const char*, GVariant*>>;

GVariant* dictionary_of(const Fields& fields);
Fields named_numbers(std::span<const char* const> names, std::span<const double> numbers);
GVariant* numbers_variant(std::span<const double> numbers);
GVariant* text_variant(const std::string& text);

// For the exception being handled. It passes on wrong usage, which ends the run. `model` names the pattern or
// the reference.
std::string error_for_one_file(const std::string& model = {});

// Of those that are read ahead of the work, and again of those that are written behind it.
constexpr int most_pictures_under_way = 8;

// What a line is about.
struct Page {
  std::size_t file = 0;
  int index = 0, count = 1;  // of the file's pages
};

// Prints a line of JSON for each page in turn, notes, and on a terminal, the progress.
class Results {
 public:
  explicit Results(const Request& request);

  // Gives the line its fields, once all the earlier lines are out.
  using Finish = std::function<Fields()>;
  // `prepare` runs on another thread, beside those of a few other lines. What either throws is the line's
  // error.
  void add(const Page& page, std::function<Finish()> prepare);
  void add(const Page& page, const Fields& fields);
  void add_error(const Page& page, const std::string& message) {
    add(page, {{"error", text_variant(message)}});
  }
  // Waits for the lines, and returns whether none has an error.
  bool finish();
  // The same after a failure, whatever becomes of them.
  void wait();

  // For work that takes `span` of the whole run. It passes on each note once.
  Listener listener(Span span = {});

 private:
  void print(const Page& page, Fields fields);
  void show_progress(const std::string& text);

  const Request& request_;
  const bool on_terminal_;
  std::mutex terminal_;
  std::string shown_;
  std::set<std::string> noted_;
  int files_done_ = 0;
  bool any_failed_ = false;
  std::deque<std::shared_future<void>> pending_;
};

}  // namespace correlate::command
