#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace correlate::jobs {

// An item is its ID, or -1; a switch is 0 or 1.
using Value =
    std::variant<int, double, std::string, std::vector<int>, std::vector<double>, std::vector<std::string>>;
using Values = std::map<std::string, Value>;

struct Choice {
  const char* word;  // what scripts pass
  const char* label;
};

// One argument or return value. Labels and help are untranslated.
struct Parameter {
  enum class Kind { drawable, layer, integer, number, boolean, choice, device, layers, numbers, strings };
  struct Range {
    double least = 0, most = 0, usual = 0, step = 0;
    const char* unit = nullptr;  // as a dialog shows it
    double units_per_one = 1;
  };

  Kind kind;
  const char* name;
  const char* label;
  const char* help;
  std::vector<Choice> choices{};  // in the order of the matching enumeration; the first is the default
  Range range{};
  bool advanced = false;
  // Whether it matters, given the other arguments; null if it always does.
  bool (*applies)(const Values&) = nullptr;
  // What a dialog opens on where no settings are stored; none for a script's default.
  std::optional<Value> opening_value{};
  // The value that the other arguments call for, if any. A dialog takes it unless the user has given one.
  std::optional<Value> (*suggestion)(const Values&) = nullptr;
  // GIMP 2.10 would reject the calls that lack it, so there only the dialog has it.
  bool added_later = false;
  // It describes an image's layers, so for another image a dialog goes back to the opening value.
  bool per_image = false;
  const char* unset = nullptr;        // of an item: what a dialog calls none
  bool leads = false;                 // a dialog shows it first
  const char* shown_after = nullptr;  // or after this argument
  // The switch with which the filter chooses it. A dialog turns that off once the user gives a value.
  const char* chosen_by = nullptr;

  [[nodiscard]] bool is_item() const { return kind <= Kind::layer; }
  [[nodiscard]] bool is_list() const { return kind >= Kind::layers; }
  [[nodiscard]] Value default_value() const;
  // The help in the user's language, with the words that a script may pass.
  [[nodiscard]] std::string documentation() const;
};

// A filter as GIMP registers it, and as the command offers it. Scripts depend on the order of the parameters.
struct Procedure {
  const char* name;
  const char* menu_label;  // null for one without a dialog
  const char* title;
  const char* summary;
  const char* help;
  std::vector<Parameter> arguments, results;
  bool takes_image = true;

  [[nodiscard]] const Parameter& argument(const std::string& parameter) const;
  [[nodiscard]] Values defaults() const;
  // What a dialog shows where no settings are stored, without the items.
  [[nodiscard]] Values opening_settings() const;
  // These refuse a value that the parameter does not allow.
  [[nodiscard]] double number(const Values& values, const std::string& parameter) const;
  [[nodiscard]] std::string word(const Values& values, const std::string& parameter) const {
    return argument(parameter).choices[choice_index(values, parameter)].word;
  }
  template <typename Enumeration>
  [[nodiscard]] Enumeration choice(const Values& values, const std::string& parameter) const {
    return static_cast<Enumeration>(choice_index(values, parameter));
  }

 private:
  [[nodiscard]] int choice_index(const Values& values, const std::string& parameter) const;
};

}  // namespace correlate::jobs
