#include "jobs/text.h"

#include <cmath>
#include <cstdarg>

namespace correlate::jobs {

std::string format(const char* pattern, ...) {
  std::va_list arguments;
  va_start(arguments, pattern);
  char* text = g_strdup_vprintf(pattern, arguments);
  va_end(arguments);
  return taken(text);
}

std::string valid_text(const std::string& text) {
  return taken(g_utf8_make_valid(text.c_str(), -1));
}

std::string quoted_list(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list += (list.empty() ? "\"" : ", \"") + word + '"';
  return list;
}

std::string taken(char* text) {
  std::string copy = text;
  g_free(text);
  return copy;
}

std::optional<double> parse_number(const char* text, bool whole) {
  std::string plain;
  for (; *text != '\0'; text = g_utf8_next_char(text)) {
    const gunichar letter = g_utf8_get_char(text);
    plain += g_unichar_isdigit(letter) ? static_cast<char>('0' + g_unichar_digit_value(letter))
             : letter == ','           ? '.'
                                       : *text;
  }
  if (whole && g_regex_match_simple(R"(^\s*[1-9]\d{0,2}([. ']\d{3})+\s*$)", plain.c_str(), {}, {}))
    std::erase_if(plain, [](char letter) { return !g_ascii_isdigit(letter); });
  char* end = nullptr;
  const double number = g_ascii_strtod(g_strstrip(plain.data()), &end);
  return end != plain.data() && *end == '\0' && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string plural(const char* one, const char* many, int count) {
  return format(g_dngettext(GETTEXT_PACKAGE, one, many, count), count);
}

}  // namespace correlate::jobs
