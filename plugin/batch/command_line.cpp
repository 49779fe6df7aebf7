#include "command_line.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "commands.h"
#include "completion.h"
#include "folders.h"
#include "gimp_command.h"
#include "installation.h"
#include "procedures/procedures.h"
#include "transforms.h"
#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

using gimp::format;
using gimp::Parameter;
using gimp::refuse;

void print_overview() {
  std::string text = _("Correlates image files in one headless GIMP, and prints a line of JSON for each.");
  text += '\n';
  for (const Command& command : commands())
    text += format("\n  gimp-correlate %s %s\n      %s\n", command.word,
                   command.operands != nullptr ? _(command.operands) : "",
                   _(gimp::find_procedure(command.procedure).summary));
  std::printf("%s\n%s\n", text.c_str(), _("\"gimp-correlate COMMAND --help\" lists a command's options."));
}

// Options whose values are kept as they were typed.
class Options {
 public:
  explicit Options(const Command& command) : all(options_of(command)) {
    for (const Option& option : all) {
      Text& value = values_[option.name];
      const bool flag = option.takes == Option::Takes::nothing;
      entries_.push_back({option.name, 0, 0, flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
                          flag ? static_cast<gpointer>(&value.present) : static_cast<gpointer>(&value.text),
                          option.help.c_str(), option.placeholder});
    }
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
    if (!values_.contains(name)) return nullptr;
    return values_.at(name).present ? "" : values_.at(name).text;
  }

  const std::vector<Option> all;

 private:
  struct Text {
    Text() = default;
    Text(const Text&) = delete;
    Text& operator=(const Text&) = delete;
    ~Text() { g_free(text); }
    char* text = nullptr;
    gboolean present = FALSE;
  };
  std::vector<GOptionEntry> entries_;
  std::map<std::string, Text> values_;
};

gimp::Value value_of(const gimp::Procedure& procedure, const Parameter& parameter, const char* typed) {
  if (parameter.kind == Parameter::Kind::boolean) return 1;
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
  return (gimp::resolved(whole.parent_path()) / whole.filename()).string();
}

void check_keeps_layers(const std::string& path) {
  if (gimp::format_of(path) != gimp::format_of(".xcf"))
    refuse(_("The file for --save must end in .xcf, which keeps the layers."));
}

void take_outputs(const Options& options, Request& request) {
  gimp::Order& order = request.order;
  order.save = absolute(options["save"]);
  order.output_folder = absolute(options["output-dir"]);
  if (options["output-dir"] != nullptr && order.output_folder.empty())
    request.notes.emplace_back(
        _("--output-dir is empty, so no pictures are written. Give \".\" for the current folder."));
  if (!order.output_folder.empty() && order.arguments.contains("apply") &&
      order.arguments.at("apply") == gimp::Value("none"))
    request.notes.emplace_back(
        _("With --apply none, the pictures named \"aligned\" are not moved. Leave that option out to align "
          "them."));
  if (options["format"] == nullptr) return;
  if (options["output-dir"] == nullptr)
    refuse(_("--format is for the pictures of --output-dir. Give a folder too."));
  const gimp::FileFormat* chosen =
      gimp::format_of('.' + std::string(g_strstrip(gimp::valid_text(options["format"]).data())));
  if (chosen == nullptr) refuse(_("--format needs one of png, tif, jpg and xcf."));
  order.extension = chosen->extension;
}

Request parse_command(const Command& command, const std::vector<std::string>& words) {
  g_set_prgname(format("gimp-correlate %s", command.word).c_str());
  Options options(command);
  Request request{{}, options.parse(command, words)};
  gimp::Order& order = request.order;
  const gimp::Procedure& procedure = gimp::find_procedure(order.procedure = command.procedure);
  for (const Option& option : options.all)
    if (option.parameter != nullptr && options[option.name] != nullptr)
      order.arguments[option.name] = value_of(procedure, *option.parameter, options[option.name]);
  order.pattern = absolute(options["pattern"]);
  take_outputs(options, request);
  expand_folders(request);
  for (const std::string& name : request.names) order.files.push_back(absolute(name.c_str()));
  if (const std::string reference = absolute(options["reference"]); !reference.empty()) {
    if (std::ranges::count(order.files, reference) == 0) {
      order.files.insert(order.files.begin(), reference);
      request.names.insert(request.names.begin(), options["reference"]);
    }
    order.reference = static_cast<int>(std::ranges::find(order.files, reference) - order.files.begin());
  }

  if (order.is_one_stack() && order.files.size() < 2 &&
      std::ranges::none_of(order.files, gimp::may_have_pages))
    refuse_too_few(order);
  if (command.procedure == gimp::devices_name) {
    if (!order.files.empty()) refuse(_("\"devices\" takes no files."));
  } else if (command.procedure == gimp::align_name) {
    if (!order.save.empty()) check_keeps_layers(order.save);
    if (options["transforms"] != nullptr) recall_transforms(options["transforms"], request);
  } else if (command.procedure == gimp::merge_name) {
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
  if (first == "--completion") {
    std::printf("%s", completion_script(words.size() == 3 ? words[2] : "").c_str());
    return std::nullopt;
  }
  const auto command = std::ranges::find_if(
      commands(), [&](const Command& one) { return g_ascii_strcasecmp(one.word, first.c_str()) == 0; });
  if (command == commands().end())
    refuse(_("Start with one of the commands map, find, align, merge and devices."));
  words.erase(words.begin());
  return parse_command(*command, words);
}

}  // namespace correlate::batch
