#include "jobs/parameters.h"

#include <algorithm>

#include "jobs/text.h"

namespace correlate::jobs {
namespace {

std::string list_of(const std::vector<Choice>& choices) {
  std::vector<std::string> words(choices.size());
  std::ranges::transform(choices, words.begin(), &Choice::word);
  return quoted_list(words);
}

}  // namespace

Value Parameter::default_value() const {
  switch (kind) {
    case Kind::number:
      return range.usual;
    case Kind::integer:
    case Kind::boolean:
      return static_cast<int>(range.usual);
    case Kind::choice:
      return choices.front().word;
    case Kind::device:
      return "auto";
    default:
      return -1;
  }
}

std::string Parameter::documentation() const {
  return choices.empty() ? _(help) : format("%s { %s }", _(help), list_of(choices).c_str());
}

Values Procedure::defaults() const {
  Values values;
  for (const Parameter& parameter : arguments) values[parameter.name] = parameter.default_value();
  return values;
}

Values Procedure::opening_settings() const {
  Values values;
  for (const Parameter& parameter : arguments)
    if (!parameter.is_item())
      values[parameter.name] = parameter.opening_value.value_or(parameter.default_value());
  return values;
}

const Parameter& Procedure::argument(const std::string& parameter) const {
  return *std::ranges::find(arguments, parameter, &Parameter::name);
}

double Procedure::number(const Values& values, const std::string& parameter) const {
  const Parameter::Range& limits = argument(parameter).range;
  const Value& given = values.at(parameter);
  const double value = std::holds_alternative<int>(given) ? std::get<int>(given) : std::get<double>(given);
  if (value >= limits.least && value <= limits.most) return value;
  throw Refusal(Refusal::Kind::bad_call,
                format(_("\"%s\" is %g, which is out of range. Give a number from %g to %g."),
                       parameter.c_str(), value, limits.least, limits.most));
}

int Procedure::choice_index(const Values& values, const std::string& parameter) const {
  const std::vector<Choice>& choices = argument(parameter).choices;
  const auto& given = std::get<std::string>(values.at(parameter));
  std::string word = given;
  g_strstrip(word.data());
  const auto found = std::ranges::find_if(choices, [&](const Choice& candidate) {
    return g_ascii_strcasecmp(candidate.word, word.c_str()) == 0;
  });
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  throw Refusal(Refusal::Kind::bad_call, format(_("\"%s\" is not a choice for \"%s\". Use one of: %s."),
                                                given.c_str(), parameter.c_str(), list_of(choices).c_str()));
}

}  // namespace correlate::jobs
