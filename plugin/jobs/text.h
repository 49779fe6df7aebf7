#pragma once

#include <glib/gi18n-lib.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace correlate::jobs {

// An error in the user's words. It names the cause and what to do.
class Refusal : public std::runtime_error {
 public:
  enum class Kind { bad_call, failed, cancelled };
  Refusal(Kind why, const std::string& message) : std::runtime_error(message), kind(why) {}
  Kind kind;
};

[[noreturn]] inline void refuse(const std::string& message) {
  throw Refusal(Refusal::Kind::bad_call, message);
}
[[noreturn]] inline void fail(const std::string& message) {
  throw Refusal(Refusal::Kind::failed, message);
}

std::string format(const char* pattern, ...) G_GNUC_PRINTF(1, 2);
// For text from drivers and scripts, since GIMP rejects a string that is not UTF-8.
std::string valid_text(const std::string& text);
std::string quoted_list(const std::vector<std::string>& words);

// With a decimal point or comma, and in the digits of any script. Where a `whole` number is
// expected, a separator before three digits marks thousands.
std::optional<double> parse_number(const char* text, bool whole);
// Takes over a string that GLib has allocated.
std::string taken(char* text);
// The same as `one` or `many` in the user's language, with `count` for its %d.
std::string plural(const char* one, const char* many, int count);

}  // namespace correlate::jobs
