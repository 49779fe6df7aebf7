#include "command/commands.h"

#include "jobs/procedures.h"

namespace correlate::command {
namespace {

using enum Option::Takes;

// The others mean something only in an open image.
bool is_offered(const Command& command, const Parameter& parameter) {
  const std::string_view name = parameter.name;
  return !parameter.is_item() && name != "layers" && name != "sample-merged" &&
         !(name == "output" && command.procedure == find_name);
}

Option option_for(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::boolean)
    return {parameter.name, parameter.documentation(), nothing, nullptr, {}, &parameter};
  const Value usual = parameter.default_value();
  const auto* text = std::get_if<std::string>(&usual);
  Option option{parameter.name,
                parameter.documentation() + " [" +
                    (text != nullptr ? *text : format("%g", parameter.range.usual)) + ']',
                text != nullptr ? word : other,
                text != nullptr ? _("WORD") : _("NUMBER"),
                {},
                &parameter};
  for (const Choice& choice : parameter.choices) option.words.emplace_back(choice.word);
  if (parameter.kind == Parameter::Kind::device) option.words = {"auto", "built-in", "gpu", "cpu"};
  return option;
}

}  // namespace

std::span<const Command> commands() {
  static constexpr std::array all{
      Command{"map", N_("--pattern FILE [--output-dir FOLDER] SCENE..."), map_name},
      Command{"find", N_("--pattern FILE SCENE..."), find_name},
      Command{"align", N_("[--save FILE.xcf | --output-dir FOLDER] FILE..."), align_name},
      Command{"merge", N_("--save FILE [--method WORD] FILE..."), merge_name},
      Command{"stitch", N_("--save FILE [--projection WORD] FILE..."), stitch_name},
      Command{"replace",
              N_("--pattern FILE [--replacement FILE] (--save FILE | --output-dir FOLDER) SCENE..."),
              replace_name},
      Command{
          "graft",
          N_("--source FILE (--selection AREA | --area changes) (--save FILE | --output-dir FOLDER) FILE..."),
          graft_name},
      Command{"tile", N_("(--save FILE | --output-dir FOLDER) FILE..."), tile_name},
      Command{"devices", nullptr, devices_name},
  };
  return all;
}

std::vector<Option> options_of(const Command& command) {
  const bool aligns = command.procedure == align_name, stitches = command.procedure == stitch_name,
             merges = stitches || command.procedure == merge_name;
  const bool grafts = command.procedure == graft_name, replaces = command.procedure == replace_name,
             retouches = grafts || replaces || command.procedure == tile_name;
  std::vector<Option> options;
  if (aligns || merges)
    options.push_back({"reference",
                       aligns ? _("The file that stays put; by default the first")
                       : stitches
                           ? _("The file in the middle of the picture; by default the most suitable")
                           : _("The file whose view and moment are kept; by default the most suitable"),
                       file, _("FILE")});
  if (find_procedure(command.procedure).defaults().contains("pattern"))
    options.push_back({"pattern", _("The picture to look for"), file, _("FILE")});
  if (replaces)
    options.push_back({"replacement",
                       _("The picture to put in each match's place; without one, the matches are erased"),
                       file, _("FILE")});
  if (grafts) options.push_back({"source", _("The picture to take from"), file, _("FILE")});
  if (retouches && !replaces)
    options.push_back({"selection",
                       _("A rectangle as X,Y,WIDTH,HEIGHT, or a picture that is white where it selects"),
                       file, _("AREA")});
  for (const Parameter& parameter : find_procedure(command.procedure).arguments)
    if (is_offered(command, parameter)) options.push_back(option_for(parameter));
  if (aligns) {
    options.push_back({"transforms",
                       _("Measure nothing, and apply the moves in this output of an earlier run"), file,
                       _("FILE")});
    options.push_back({"save", _("Write all the layers into this XCF file"), file, _("FILE")});
  }
  if (merges || retouches)
    options.push_back(
        {"save", _("Write the picture into this PNG, TIFF, JPEG or XCF file"), file, _("FILE")});
  if (aligns || retouches || command.procedure == map_name) {
    options.push_back(
        {"output-dir", _("Write a picture for each file into this folder"), folder, _("FOLDER")});
    options.push_back({"format",
                       _("Of those pictures: png, tif, jpg or xcf; by default png, or tif for over 16 bits"),
                       word,
                       _("WORD"),
                       {"png", "tif", "jpg", "xcf"}});
  }
  if (aligns || merges || retouches) {
    if (!stitches && !retouches)
      options.push_back(
          {"explain", _("Report which transforms were tried for each file, and why one won"), nothing});
    options.push_back({"overwrite",
                       _("Let --save replace any file, not just an unchanged result of this command"),
                       nothing});
    options.push_back({"metadata",
                       _("Which EXIF, IPTC and XMP data to keep: safe, which is all but the place, serial "
                         "numbers and owner; all; or none"),
                       word,
                       _("WORD"),
                       {"safe", "all", "none"}});
  }
  if (aligns || merges || retouches || command.procedure == map_name)
    options.push_back(
        {"quality", _("Of JPEG files, from 1 to 100") + std::string(" [90]"), other, _("NUMBER")});
  options.push_back(
      {"gimp", _("The command that starts GIMP for the files that need it, if it is not found by itself"),
       other, _("COMMAND")});
  return options;
}

}  // namespace correlate::command
