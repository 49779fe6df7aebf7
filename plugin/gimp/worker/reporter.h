#pragma once

#include <span>

#include "core/control.h"
#include "worker/order.h"

namespace correlate::gimp {

// The fields of one result, in order.
using Fields = std::vector<std::pair<const char*, GVariant*>>;

GVariant* dictionary_of(const Fields& fields);
Fields named_numbers(std::span<const char* const> names, std::span<const double> numbers);
GVariant* text_variant(const std::string& text);

// Writes to the standard output that the command reads.
class Reporter {
 public:
  explicit Reporter(std::string token) : token_(std::move(token)) {}

  // Throws Fault::cancelled once the command is gone.
  void tell(News news, GVariant* content) const;
  // `page` is counted from 1, and is 0 for a file that has only one.
  void result(Fields fields, int page = 0, bool last = true) const;
  void note(const std::string& text) const { tell(News::note, text_variant(text)); }
  void progress(double done) const { tell(News::progress, g_variant_new_double(done)); }
  // For a call that takes `span` of the files under way.
  [[nodiscard]] Batch batch(Span span = {}) const;
  [[nodiscard]] const std::string& token() const { return token_; }

 private:
  std::string token_;
};

// For the exception being handled. It passes on a cancellation or a wrong argument, which end the batch.
// `model` names the pattern or the reference.
std::string error_for_one_file(const std::string& model = {});

}  // namespace correlate::gimp
