#include "commands.h"

#include "procedures/procedures.h"
#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

using gimp::Parameter;
using enum Option::Takes;

// The others mean something only in an open image.
bool is_offered(const Command& command, const Parameter& parameter) {
  const std::string_view name = parameter.name;
  return !parameter.is_item() && name != "layers" && name != "sample-merged" &&
         !(name == "output" && command.procedure == gimp::find_name);
}

Option option_for(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::boolean)
    return {parameter.name, parameter.documentation(), nothing, nullptr, {}, &parameter};
  const gimp::Value usual = parameter.default_value();
  const auto* text = std::get_if<std::string>(&usual);
  Option option{parameter.name,
                parameter.documentation() + " [" +
                    (text != nullptr ? *text : gimp::format("%g", parameter.range.usual)) + ']',
                text != nullptr ? word : other,
                text != nullptr ? _("WORD") : _("NUMBER"),
                {},
                &parameter};
  for (const gimp::Choice& choice : parameter.choices) option.words.emplace_back(choice.word);
  if (parameter.kind == Parameter::Kind::device) option.words = {"auto", "built-in", "gpu", "cpu"};
  return option;
}

}  // namespace

std::span<const Command> commands() {
  static constexpr std::array all{
      Command{"map", N_("--pattern FILE [--output-dir FOLDER] SCENE..."), gimp::map_name},
      Command{"find", N_("--pattern FILE SCENE..."), gimp::find_name},
      Command{"align", N_("[--save FILE.xcf | --output-dir FOLDER] FILE..."), gimp::align_name},
      Command{"merge", N_("--save FILE [--method WORD] FILE..."), gimp::merge_name},
      Command{"devices", nullptr, gimp::devices_name},
  };
  return all;
}

std::vector<Option> options_of(const Command& command) {
  const bool aligns = command.procedure == gimp::align_name, merges = command.procedure == gimp::merge_name;
  std::vector<Option> options;
  if (aligns || merges)
    options.push_back({"reference", _("The file that stays put; by default the first"), file, _("FILE")});
  else if (command.operands != nullptr)
    options.push_back({"pattern", _("The picture to look for"), file, _("FILE")});
  for (const Parameter& parameter : gimp::find_procedure(command.procedure).arguments)
    if (is_offered(command, parameter)) options.push_back(option_for(parameter));
  if (aligns) {
    options.push_back({"transforms",
                       _("Measure nothing, and apply the matrices in this output of an earlier run"), file,
                       _("FILE")});
    options.push_back({"save", _("Write all the layers into this XCF file"), file, _("FILE")});
  }
  if (merges)
    options.push_back(
        {"save", _("Write the picture into this PNG, TIFF, JPEG or XCF file"), file, _("FILE")});
  if (aligns || command.procedure == gimp::map_name) {
    options.push_back(
        {"output-dir", _("Write a picture for each file into this folder"), folder, _("FOLDER")});
    options.push_back({"format",
                       _("Of those pictures: png, tif, jpg or xcf; by default png, or tif for over 16 bits"),
                       word, _("WORD")});
    for (const gimp::FileFormat& format : gimp::file_formats)
      options.back().words.emplace_back(format.extension.substr(1));
  }
  options.push_back(
      {"gimp", _("The command that starts GIMP, if it is not found by itself"), other, _("COMMAND")});
  return options;
}

}  // namespace correlate::batch
