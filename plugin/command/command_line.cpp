#include "command/command_line.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "command/commands.h"
#include "command/completion.h"
#include "command/file_names.h"
#include "command/folders.h"
#include "configuration.h"

namespace correlate::command {
namespace {

void print_overview() {
  std::string text =
      _("Finds patterns in image files, or aligns, merges and retouches them, and prints a line of JSON for "
        "each.");
  text += '\n';
  for (const Command& command : commands())
    text += format("\n  gimp-correlate %s %s\n      %s\n", command.word,
                   command.operands != nullptr ? _(command.operands) : "",
                   _(find_procedure(command.procedure).summary));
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
    g_option_context_set_summary(context, _(find_procedure(command.procedure).help));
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

Value value_of(const Parameter& parameter, const char* typed) {
  const Procedure procedure{"", "", "", "", "", {parameter}, {}};
  if (parameter.kind == Parameter::Kind::boolean) return 1;
  std::string text = valid_text(typed);
  if (!parameter.choices.empty()) return procedure.word({{parameter.name, text}}, parameter.name);
  if (parameter.kind == Parameter::Kind::device) return text;
  const bool whole = parameter.kind == Parameter::Kind::integer;
  // "1,000" is one to some and a thousand to others.
  if (!whole && g_regex_match_simple(R"(^\s*[1-9]\d{0,2},\d{3}\s*$)", text.c_str(), {}, {}))
    refuse(format(_("\"%s\" can be read in two ways. Write it without a comma."), text.c_str()));
  // A script that prints its numbers with three decimals means five by "5.000".
  const std::optional<double> number = parse_number(text.c_str(), whole && !text.ends_with(".000"));
  if (!number || (whole && *number != std::floor(*number)))
    refuse(format(whole ? _("--%s needs a whole number, not \"%s\".") : _("--%s needs a number, not \"%s\"."),
                  parameter.name, text.c_str()));
  const double allowed = procedure.number({{parameter.name, *number}}, parameter.name);
  return whole ? Value(static_cast<int>(allowed)) : allowed;
}

std::string absolute(const char* path) {
  if (path == nullptr || *path == '\0') return "";
  // The last part may be a link, whose name and extension count.
  const std::filesystem::path whole = std::filesystem::absolute(path);
  return (resolved(whole.parent_path()) / whole.filename()).string();
}

void check_keeps_layers(const std::string& path) {
  if (format_of(path) != FileFormat::xcf)
    refuse(_("The file for --save must end in .xcf, which keeps the layers."));
}

// An empty name is most likely a variable that was never set.
std::string path_for(const Options& options, const char* option) {
  if (options[option] != nullptr && *options[option] == '\0')
    refuse(format(_("--%s is empty. Give it a name, or leave it out."), option));
  return absolute(options[option]);
}

std::vector<std::string> words_of_gimp(const char* given) {
  if (given == nullptr) return {};
  // A path may have spaces.
  if (g_autofree char* program = g_find_program_in_path(given); program != nullptr) return {given};
  g_auto(GStrv) words = nullptr;
  g_autoptr(GError) error = nullptr;
  if (!g_shell_parse_argv(given, nullptr, &words, &error))
    refuse(format(_("--gimp needs a command, such as \"flatpak run org.gimp.GIMP\". %s"), error->message));
  return {words, words + g_strv_length(words)};
}

void take_outputs(const Options& options, Request& request) {
  request.save = path_for(options, "save");
  request.output_folder = path_for(options, "output-dir");
  request.overwrite = options["overwrite"] != nullptr;
  request.explain = options["explain"] != nullptr;
  if (const char* quality = options["quality"])
    request.quality =
        std::get<int>(value_of({Parameter::Kind::integer, "quality", "", "", {}, {1, 100}}, quality));
  if (const char* kept = options["metadata"]) {
    const Value word = value_of(
        {Parameter::Kind::choice, "metadata", "", "", {{"safe", ""}, {"all", ""}, {"none", ""}}}, kept);
    request.metadata = word == Value("all")    ? KeptMetadata::all
                       : word == Value("none") ? KeptMetadata::none
                                               : KeptMetadata::safe;
  }
  if (!request.output_folder.empty() && request.arguments.contains("apply") &&
      request.arguments.at("apply") == Value("none"))
    refuse(_(
        "With --apply none, the pictures for --output-dir would not be aligned. Leave out one of the two."));
  if (options["format"] == nullptr) return;
  if (request.output_folder.empty())
    refuse(_("--format is for the pictures of --output-dir. Give a folder too."));
  request.extension = '.' + taken(g_strstrip(g_ascii_strdown(options["format"], -1)));
  request.extension.erase(0, request.extension.rfind('.'));
  if (!format_of(request.extension)) refuse(_("--format needs one of png, tif, jpg and xcf."));
}

void take_selection(const char* typed, Request& request) {
  g_auto(GStrv) parts = g_regex_split_simple(
      R"(^\s*(-?\d{1,8})\s*[, ]\s*(-?\d{1,8})\s*[, ]\s*(\d{1,8})\s*[, ]\s*(\d{1,8})\s*$)", typed, G_REGEX_RAW,
      {});
  if (g_strv_length(parts) > 4) {
    request.selected =
        Rect{std::stoi(parts[1]), std::stoi(parts[2]), std::stoi(parts[3]), std::stoi(parts[4])};
  } else if (g_file_test(typed, G_FILE_TEST_EXISTS)) {
    request.mask = absolute(typed);
  } else {
    refuse(format(_("--selection needs X,Y,WIDTH,HEIGHT in whole pixels or the name of a file, not \"%s\"."),
                  valid_text(typed).c_str()));
  }
}

void take_retouching(const Options& options, Request& request) {
  const bool grafts = request.procedure.name == graft_name;
  request.source = path_for(options, grafts ? "source" : "replacement");
  if (options["selection"] != nullptr) take_selection(options["selection"], request);
  if (grafts && request.source.empty()) refuse(_("Give the picture to take from with --source."));
  if (grafts && options["selection"] == nullptr && request.arguments.at("area") == Value("selection"))
    refuse(_("Give the part to mend with --selection, or take whatever is different with --area changes."));
  if (request.files.empty()) refuse(_("Give one file or more to work on."));
  if (request.save.empty() == request.output_folder.empty() ||
      (!request.save.empty() && !format_of(request.save)))
    refuse(
        _("Give either a folder with --output-dir, or with --save a file whose name ends in .png, .tif, .jpg "
          "or .xcf."));
  if (!request.save.empty() && request.files.size() > 1)
    refuse(_("--save is for one picture. Give --output-dir for several files or pages."));
}

Request parse_command(const Command& command, const std::vector<std::string>& words) {
  g_set_prgname(format("gimp-correlate %s", command.word).c_str());
  Options options(command);
  const Procedure& procedure = find_procedure(command.procedure);
  Request request{procedure, procedure.defaults(), {}, options.parse(command, words)};
  for (const Option& option : options.all)
    if (option.parameter != nullptr && options[option.name] != nullptr)
      request.arguments[option.name] = value_of(*option.parameter, options[option.name]);
  request.pattern = absolute(options["pattern"]);
  take_outputs(options, request);
  expand_folders(request);
  std::vector<std::string>& files = request.files;
  for (const std::string& name : request.names) files.push_back(absolute(name.c_str()));
  if (const std::string reference = absolute(options["reference"]); !reference.empty()) {
    if (std::ranges::count(files, reference) == 0) {
      files.insert(files.begin(), reference);
      request.names.insert(request.names.begin(), options["reference"]);
    }
    request.reference = static_cast<int>(std::ranges::find(files, reference) - files.begin());
  }

  if (command.procedure == devices_name) {
    if (!files.empty()) refuse(_("\"devices\" takes no files."));
  } else if (command.procedure == align_name) {
    if (!request.save.empty()) check_keeps_layers(request.save);
    if (!path_for(options, "transforms").empty()) request.transforms = options["transforms"];
  } else if (command.procedure == merge_name || command.procedure == stitch_name) {
    if (!format_of(request.save))
      refuse(_("Give a file for the picture with --save. Its name must end in .png, .tif, .jpg or .xcf."));
    if (procedure.word(request.arguments, "output") == "masks") check_keeps_layers(request.save);
  } else if (request.arguments.contains("pattern") && (request.pattern.empty() || files.empty())) {
    refuse(_("Give the picture to look for with --pattern, and one file or more to search."));
  } else if (command.procedure != map_name && command.procedure != find_name) {
    take_retouching(options, request);
  }
  request.gimp = words_of_gimp(options["gimp"]);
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
    refuse(_(
        "Start with one of the commands map, find, align, merge, stitch, replace, graft, tile and devices."));
  words.erase(words.begin());
  return parse_command(*command, words);
}

}  // namespace correlate::command
