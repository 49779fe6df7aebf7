#include "command_line.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>

#include "gimp_command.h"
#include "installation.h"
#include "outputs.h"
#include "procedures/procedures.h"
#include "transforms.h"
#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

using gimp::format;
using gimp::Parameter;
using gimp::refuse;

struct Command {
  const char *word, *operands;
  std::string_view procedure;
};

constexpr std::array commands{
    Command{"map", N_("--pattern FILE [--output-dir FOLDER] SCENE..."), gimp::map_name},
    Command{"find", N_("--pattern FILE SCENE..."), gimp::find_name},
    Command{"align", N_("[--save FILE.xcf | --output-dir FOLDER] FILE..."), gimp::align_name},
    Command{"merge", N_("--save FILE [--method WORD] FILE..."), gimp::merge_name},
    Command{"devices", nullptr, gimp::devices_name},
};

void print_overview() {
  std::string text = _("Correlates image files in one headless GIMP, and prints a line of JSON for each.");
  text += '\n';
  for (const Command& command : commands)
    text += format("\n  gimp-correlate %s %s\n      %s\n", command.word,
                   command.operands != nullptr ? _(command.operands) : "",
                   _(gimp::find_procedure(command.procedure).summary));
  std::printf("%s\n%s\n", text.c_str(), _("\"gimp-correlate COMMAND --help\" lists a command's options."));
}

// Options whose values are kept as they were typed.
class Options {
 public:
  void add(const char* name, const std::string& help, const char* placeholder) {
    entries_.push_back({name, 0, 0, G_OPTION_ARG_FILENAME, &values_[name].text,
                        helps_.emplace_back(help).c_str(), placeholder});
  }

  // Returns the operands.
  std::vector<std::string> parse(const Command& command, const std::vector<std::string>& words) {
    g_autoptr(GOptionContext) context =
        g_option_context_new(command.operands != nullptr ? _(command.operands) : nullptr);
    g_option_context_set_summary(context, _(gimp::find_procedure(command.procedure).help));
    g_auto(GStrv) operands = nullptr;
    entries_.push_back({G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, nullptr, nullptr});
    entries_.emplace_back();
    g_option_context_add_main_entries(context, entries_.data(), nullptr);
    g_auto(GStrv) given = g_new0(char*, words.size() + 1);
    std::ranges::transform(words, given, [](const std::string& word) { return g_strdup(word.c_str()); });
    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse_strv(context, &given, &error)) refuse(error->message);
    return {operands, operands + (operands != nullptr ? g_strv_length(operands) : 0)};
  }

  // Null if it was not given.
  [[nodiscard]] const char* operator[](const std::string& name) const {
    return values_.contains(name) ? values_.at(name).text : nullptr;
  }

 private:
  struct Text {
    Text() = default;
    Text(const Text&) = delete;
    Text& operator=(const Text&) = delete;
    ~Text() { g_free(text); }
    char* text = nullptr;
  };
  std::vector<GOptionEntry> entries_;
  std::map<std::string, Text> values_;
  std::deque<std::string> helps_;
};

// These mean something only in an open image.
bool is_offered(const Command& command, const Parameter& parameter) {
  const std::string_view name = parameter.name;
  return !parameter.is_item() && name != "layers" &&
         !(name == "output" && command.procedure == gimp::find_name);
}

void offer_options(const Command& command, Options& options) {
  const bool aligns = command.procedure == gimp::align_name, merges = command.procedure == gimp::merge_name;
  if (aligns || merges)
    options.add("reference", _("The file that stays put; by default the first"), _("FILE"));
  else if (command.operands != nullptr)
    options.add("pattern", _("The picture to look for"), _("FILE"));
  for (const Parameter& parameter : gimp::find_procedure(command.procedure).arguments) {
    if (!is_offered(command, parameter)) continue;
    const bool word = std::holds_alternative<std::string>(parameter.default_value());
    const std::string usual =
        word ? std::get<std::string>(parameter.default_value()) : format("%g", parameter.range.usual);
    options.add(parameter.name, format("%s [%s]", parameter.documentation().c_str(), usual.c_str()),
                word ? _("WORD") : _("NUMBER"));
  }
  if (aligns)
    options.add("transforms", _("Measure nothing, and apply the matrices in this output of an earlier run"),
                _("FILE"));
  if (aligns) options.add("save", _("Write all the layers into this XCF file"), _("FILE"));
  if (merges) options.add("save", _("Write the picture into this PNG, TIFF, JPEG or XCF file"), _("FILE"));
  if (aligns || command.procedure == gimp::map_name)
    options.add("output-dir", _("Write a picture for each file into this folder"), _("FOLDER"));
  options.add("gimp", _("The command that starts GIMP, if it is not found by itself"), _("COMMAND"));
}

gimp::Value value_of(const gimp::Procedure& procedure, const Parameter& parameter, const char* typed) {
  std::string text = gimp::valid_text(typed);
  if (!parameter.choices.empty()) return procedure.word({{parameter.name, text}}, parameter.name);
  if (parameter.kind == Parameter::Kind::device) return text;
  const bool whole = parameter.kind == Parameter::Kind::integer;
  // "1,000" is one to some and a thousand to others.
  if (!whole && g_regex_match_simple(R"(^\s*[1-9]\d{0,2},\d{3}\s*$)", text.c_str(), {}, {}))
    refuse(format(_("\"%s\" can be read in two ways. Write it without a comma."), text.c_str()));
  // A script that prints its numbers with three decimals means five by "5.000".
  const std::optional<double> number = gimp::parse_number(text.c_str(), whole && !text.ends_with(".000"));
  if (!number || (whole && *number != std::floor(*number)))
    refuse(format(whole ? _("--%s needs a whole number, not \"%s\".") : _("--%s needs a number, not \"%s\"."),
                  parameter.name, text.c_str()));
  const double allowed = procedure.number({{parameter.name, *number}}, parameter.name);
  return whole ? gimp::Value(static_cast<int>(allowed)) : allowed;
}

std::string absolute(const char* path) {
  if (path == nullptr || *path == '\0') return "";
  // The last part may be a link, whose name and extension count.
  const std::filesystem::path whole = std::filesystem::absolute(path);
  return (resolved(whole.parent_path()) / whole.filename()).string();
}

void check_keeps_layers(const std::string& path) {
  if (gimp::format_of(path) != gimp::format_of(".xcf"))
    refuse(_("The file for --save must end in .xcf, which keeps the layers."));
}

Request parse_command(const Command& command, const std::vector<std::string>& words) {
  g_set_prgname(format("gimp-correlate %s", command.word).c_str());
  Options options;
  offer_options(command, options);
  Request request{{}, options.parse(command, words), absolute(options["output-dir"])};
  gimp::Order& order = request.order;
  const gimp::Procedure& procedure = gimp::find_procedure(order.procedure = command.procedure);
  for (const Parameter& parameter : procedure.arguments)
    if (is_offered(command, parameter) && options[parameter.name] != nullptr)
      order.arguments[parameter.name] = value_of(procedure, parameter, options[parameter.name]);
  order.pattern = absolute(options["pattern"]);
  order.save = absolute(options["save"]);
  for (const std::string& name : request.names) order.files.push_back(absolute(name.c_str()));
  if (const std::string reference = absolute(options["reference"]); !reference.empty()) {
    if (std::ranges::count(order.files, reference) == 0) {
      order.files.insert(order.files.begin(), reference);
      request.names.insert(request.names.begin(), options["reference"]);
    }
    order.reference = static_cast<int>(std::ranges::find(order.files, reference) - order.files.begin());
  }

  if (command.procedure == gimp::devices_name) {
    if (!order.files.empty()) refuse(_("\"devices\" takes no files."));
  } else if (command.procedure == gimp::align_name) {
    if (order.files.size() < 2) refuse(_("Give two files or more to align."));
    if (!order.save.empty()) check_keeps_layers(order.save);
    if (options["transforms"] != nullptr) recall_transforms(options["transforms"], request);
  } else if (command.procedure == gimp::merge_name) {
    if (order.files.size() < 2) refuse(_("Give two files or more to merge."));
    if (gimp::format_of(order.save) == nullptr)
      refuse(_("Give a file for the picture with --save. Its name must end in .png, .tif, .jpg or .xcf."));
    if (options["output"] != nullptr && procedure.word(order.arguments, "output") == "masks")
      check_keeps_layers(order.save);
  } else if (order.pattern.empty() || order.files.empty()) {
    refuse(_("Give the picture to look for with --pattern, and one file or more to search."));
  }
  request.gimp = gimp_command(options["gimp"]);
  return request;
}

}  // namespace

std::optional<Request> parse_command_line(std::vector<std::string> words) {
  const std::string first = words.size() > 1 ? words[1] : "";
  if (first == "--help" || first == "-h") {
    print_overview();
    return std::nullopt;
  }
  if (first == "--version") {
    std::printf("gimp-correlate %s\n", CORRELATE_VERSION);
    return std::nullopt;
  }
  const auto* command = std::ranges::find_if(
      commands, [&](const Command& one) { return g_ascii_strcasecmp(one.word, first.c_str()) == 0; });
  if (command == commands.end())
    refuse(_("Start with one of the commands map, find, align, merge and devices."));
  words.erase(words.begin());
  return parse_command(*command, words);
}

}  // namespace correlate::batch
