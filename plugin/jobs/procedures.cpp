// The public interface. Names, order and meaning never change; see docs/architecture.md before adding to it.
#include "jobs/procedures.h"

#include <algorithm>

namespace correlate::jobs {
namespace {

using Kind = Parameter::Kind;

bool is(const Values& values, const char* name, const char* word) {
  return std::get<std::string>(values.at(name)) == word;
}

bool is_any(const Values& values, const char* name, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return is(values, name, word); });
}

Parameter pattern_argument() {
  return {
      .kind = Kind::drawable,
      .name = "pattern",
      .label = N_("_Pattern"),
      .help = N_("What to look for; without one, the selected part of the layer, or else the layer itself"),
      .unset = N_("The selection, or the layer itself")};
}

Parameter channels_argument(std::vector<Choice> choices) {
  return {Kind::choice, "channels", N_("Cha_nnels"),
          N_("Whether brightness or all three colors are compared"), std::move(choices)};
}
constexpr Choice by_luminance{"luminance", N_("Luminance")}, by_color{"color", N_("Color")};
constexpr Choice normalized{"normalized", N_("Any brightness (normalized)")};
constexpr Choice difference{"difference", N_("Same colors (difference)")};
constexpr Choice edges{"edges", N_("Outline, on any ground (edges)")};

Parameter measure_argument(std::vector<Choice> choices) {
  return {Kind::choice, "measure", N_("_Match by"), N_("What must be alike for a high score"),
          std::move(choices)};
}

Parameter later_switch(const char* name, const char* label, const char* help, bool opens_on) {
  return {.kind = Kind::boolean,
          .name = name,
          .label = label,
          .help = help,
          .opening_value = opens_on ? 1 : 0,
          .added_later = true};
}

Parameter overlap_argument(double usual, bool (*applies)(const Values&) = nullptr) {
  return {Kind::number,
          "min-overlap",
          N_("M_inimum overlap"),
          N_("The least share of the smaller layer that must lie on the other, from 0 to 1"),
          {},
          {0, 1, usual, 0.01, "%", 100},
          true,
          applies};
}

Parameter device_argument() {
  return {Kind::device,
          "device",
          N_("_Device"),
          N_("Where to compute: \"auto\", \"built-in\", \"gpu\", \"cpu\", or any part of an OpenCL device's "
             "name"),
          {},
          {},
          true};
}

Parameter device_result() {
  return {Kind::device, "device-used", N_("Device used"), N_("The name of the device that did the work")};
}

// The names are views of literals, so they end in a null.
// NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
Procedure map_procedure() {
  Parameter overlap =
      overlap_argument(0.5, [](const Values& values) { return !is(values, "measure", "raw"); });
  overlap.opening_value = 1.0;
  return {
      map_name.data(),
      N_("Correlation _Map…"),
      N_("Correlation Map"),
      N_("Show how well a pattern matches each place of a layer"),
      N_("Slides a pattern over the scene, scores each placement, and adds the scores as a new layer. "
         "Transparency and layer masks count as weights. Returns the best placement."),
      {
          pattern_argument(),
          measure_argument({normalized,
                            {"raw", N_("Sum of products (raw)")},
                            difference,
                            {"phase", N_("Fine detail (phase)")},
                            edges}),
          {Kind::choice,
           "extent",
           N_("Ar_ea"),
           N_("Which places the map covers"),
           {{"same", N_("The whole layer (same)")},
            {"valid", N_("Where the pattern fits inside (valid)")},
            {"full", N_("Wherever they touch (full)")},
            {"corner", N_("By the top left corner (corner)")}}},
          channels_argument({by_luminance, by_color}),
          overlap,
          {Kind::choice,
           "output",
           N_("O_utput"),
           N_("How the scores are shown"),
           {{"heat", N_("Heat map")},
            {"gray", N_("Gray")},
            {"values", N_("Exact values")},
            {"peaks", N_("Only the good places glow")}}},
          {Kind::choice,
           "method",
           N_("Me_thod"),
           N_("The fastest way, or plain sums in double precision"),
           {{"auto", N_("Automatic (fast)")}, {"direct", N_("Direct sums (slow)")}},
           {},
           true,
           [](const Values& values) {
             return !is(values, "measure", "phase") && !is(values, "measure", "edges");
           }},
          device_argument(),
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The map; in a new image if this one cannot hold it")},
          {Kind::number, "x", N_("X"), N_("The horizontal offset that lays the pattern on its best match")},
          {Kind::number, "y", N_("Y"), N_("The vertical offset that lays the pattern on its best match")},
          {Kind::number, "score", N_("Score"), N_("The score of the best match")},
          device_result(),
      },
  };
}

Procedure finding_procedure() {
  Procedure procedure{
      find_name.data(),
      N_("_Find Matches…"),
      N_("Find Matches"),
      N_("Select every copy of a thing"),
      N_("Finds every copy of a pattern in a layer, turned or resized if allowed, and makes a selection or a "
         "path "
         "of them. Returns their positions, best first."),
      {
          pattern_argument(),
          measure_argument({normalized, difference, edges}),
          channels_argument({by_color, by_luminance}),
          {Kind::number,
           "threshold",
           N_("_Threshold"),
           N_("The lowest score that is a match; 1 finds exact copies only"),
           {},
           {-1, 1, usual_threshold, 0.01},
           false,
           nullptr,
           std::nullopt,
           [](const Values& values) {
             return is(values, "measure", "edges") ? std::optional<Value>(edges_threshold) : std::nullopt;
           }},
          {Kind::integer,
           "max-matches",
           N_("Ma_ximum matches"),
           N_("The most matches to keep; the best come first"),
           {},
           {1, 100000, 1000, 1},
           true},
          overlap_argument(1),
          {Kind::number,
           "max-angle",
           N_("Maximum _angle"),
           N_("How far a copy may be turned either way, in degrees"),
           {},
           {0, 180, 0, 1, "°"}},
          {Kind::number,
           "max-scale",
           N_("Maximum scal_e"),
           N_("How many times larger or smaller a copy may be"),
           {},
           {1, 4, 1, 0.05, "×"}},
          {Kind::choice,
           "output",
           N_("O_utput"),
           N_("How the matches are marked"),
           {{"selection", N_("Selection")},
            {"path", N_("Path")},
            {"none", N_("Nothing")},
            {"numbers", N_("New layer that numbers them")}}},
          device_argument(),
          later_switch("sample-merged", N_("Search all visible la_yers"),
                       N_("Search the picture as it is seen, without the pattern's layer"), false),
          later_switch("isolate", N_("I_gnore the pattern's background"),
                       N_("Of a loosely selected pattern, only the thing in it counts"), true),
          later_switch("faint", N_("Faint mar_k, such as dust"),
                       N_("The pattern's noise and its background's gradient do not count; scores are lower"),
                       false),
          later_switch(
              "automatic", N_("_Find the threshold automatically"),
              N_("Puts the threshold into the gap between the copies' scores and the others, and treats the "
                 "pattern's background in the way that widens that gap"),
              true),
      },
      {
          {Kind::numbers, "matches", N_("Matches"),
           N_("For each match: x, y, angle, scale and score. Lay the pattern at these offsets, then turn it "
              "clockwise and scale it about its center")},
          device_result(),
      },
  };
  const auto named = [&](std::string_view name) {
    return std::ranges::find(procedure.arguments, name, &Parameter::name);
  };
  for (const char* name : {"threshold", "isolate", "faint"}) named(name)->chosen_by = "automatic";
  named("automatic")->shown_after = "threshold";
  named("faint")->shown_after = "isolate";
  return procedure;
}

Procedure align_procedure() {
  return {
      align_name.data(),
      N_("_Align Layers by Content…"),
      N_("Align Layers by Content"),
      N_("Register a stack of frames, or join overlapping pieces"),
      N_("Moves, and if allowed turns, scales, tilts and bends, each layer so that what it shows lies on the "
         "same thing in the others. A layer with no trustworthy answer is left as it is."),
      {
          {.kind = Kind::layer,
           .name = "reference",
           .label = N_("Re_ference"),
           .help = N_("The layer that stays put; without one, the lowest"),
           .unset = N_("The lowest layer")},
          {Kind::choice,
           "layers",
           N_("La_yers"),
           N_("Which layers to align; a group moves as one"),
           {{"visible", N_("Visible layers")},
            {"all", N_("All layers")},
            {"selected", N_("Selected or linked layers")}}},
          {Kind::choice,
           "motion",
           N_("_Motion"),
           N_("What may be done to a layer"),
           {{"shift", N_("Screenshots, crops (move)")},
            {"rigid", N_("Scans (move and rotate)")},
            {"similarity", N_("Focus stacks (move, rotate, scale)")},
            {"horizontal", N_("Scrolled sideways (move)")},
            {"vertical", N_("Scrolled up or down (move)")},
            {"affine", N_("Skewed scans (shear too)")},
            {"perspective", N_("Photographs taken by hand (perspective)")},
            {"flexible", N_("Close-ups, uneven paper (flexible)")},
            {"auto", N_("Automatic (the simplest that fits)")}},
           {},
           false,
           nullptr,
           "auto"},
          {Kind::choice,
           "arrangement",
           N_("Arran_gement"),
           N_("How the layers belong together. In a stack, a selection names the feature to hold still"),
           {{"stack", N_("Stack (frames of one view)")}, {"mosaic", N_("Mosaic (overlapping pieces)")}}},
          {Kind::number,
           "max-shift",
           N_("Ma_ximum shift"),
           N_("How many pixels a layer may move along either axis; 0 for no limit"),
           {},
           {0, 1e7, 0, 1, N_("px")},
           true},
          overlap_argument(0.1),
          {Kind::choice,
           "apply",
           N_("_Apply"),
           N_("How the layers are moved"),
           {{"transform", N_("Exactly (resamples if needed)")},
            {"whole-pixels", N_("By whole pixels (never blurs)")},
            {"none", N_("Not at all")}},
           {},
           true},
          {Kind::choice,
           "canvas",
           N_("Ca_nvas"),
           N_("What becomes of the canvas"),
           {{"keep", N_("Keep")},
            {"common", N_("Crop to what all layers cover")},
            {"all", N_("Grow to hold all layers")}},
           {},
           false,
           [](const Values& values) { return !is(values, "apply", "none"); },
           std::nullopt,
           [](const Values& values) {
             return is(values, "arrangement", "mosaic") ? std::optional<Value>("all") : std::nullopt;
           }},
          device_argument(),
      },
      {
          {Kind::layers, "aligned", N_("Aligned"), N_("The layers that were aligned, without the reference")},
          {Kind::numbers, "transforms", N_("Transforms"),
           N_("For each aligned layer: dx, dy, angle, scale and score. Turn it clockwise and scale it about "
              "its "
              "center, then move it")},
          {Kind::layers, "skipped", N_("Skipped"), N_("The layers that were left as they are")},
          device_result(),
      },
  };
}

Procedure register_procedure() {
  Procedure procedure = align_procedure();
  procedure.name = register_name.data();
  procedure.menu_label = procedure.title = nullptr;
  procedure.summary = N_("Measure how layers lie to each other");
  procedure.help =
      N_("Measures as Align Layers by Content does, and changes nothing. Returns a matrix for each layer.");
  std::erase_if(procedure.arguments, [](const Parameter& parameter) {
    return parameter.name == std::string_view("apply") || parameter.name == std::string_view("canvas");
  });
  procedure.results[1] = {Kind::numbers, "matrices", N_("Matrices"),
                          N_("For each aligned layer: the 3 × 3 matrix that takes it to where it belongs on "
                             "the canvas, row by row, then the score and the misfit in pixels")};
  return procedure;
}

Procedure merge_procedure() {
  const Procedure align = align_procedure();
  Parameter reference = align.argument("reference"), layers = align.argument("layers"),
            motion = align.argument("motion");
  reference.help = N_("The layer whose view and moment are kept; without one, the most suitable");
  reference.unset = N_("The most suitable layer");
  layers.help = N_("Which layers to merge; a group counts as one");
  motion.per_image = true;
  std::ranges::rotate(motion.choices, motion.choices.end() - 1);
  motion.choices.insert(motion.choices.begin() + 1, {"none", N_("None (as they lie)")});
  return {
      merge_name.data(),
      N_("_Stack and Blend Layers…"),
      N_("Stack and Blend Layers"),
      N_("Make one picture of a focus stack, an HDR bracket, a burst or a panorama"),
      N_("Aligns the layers and merges them into a new one on top. The layers themselves stay as they are, "
         "and one "
         "that cannot be aligned is left out."),
      {
          reference,
          layers,
          {.kind = Kind::choice,
           .name = "method",
           .label = N_("_Goal"),
           .help = N_("What to make of the layers"),
           .choices = {{"focus", N_("Focus stack (sharp throughout)")},
                       {"exposure", N_("HDR look (blend exposures)")},
                       {"mean", N_("Reduce noise (mean)")},
                       {"median", N_("Median")},
                       {"lighten", N_("Light trails")},
                       {"darken", N_("Dark trails")},
                       {"seams", N_("Panorama, scans, screenshots (join pieces)")},
                       {"hdr", N_("True HDR (32-bit light)")},
                       {"clean", N_("Remove passers-by")},
                       {"auto", N_("Automatic (as the layers suggest)")}},
           .opening_value = "auto",
           .per_image = true,
           .leads = true},
          motion,
          {Kind::choice,
           "ghosts",
           N_("Mov_ing things"),
           N_("For exposures and noise: whether a layer is left out where it shows other things than the "
              "reference"),
           {{"remove", N_("As in the reference")}, {"keep", N_("Blend them too")}},
           {},
           false,
           [](const Values& values) {
             return is_any(values, "method", {"exposure", "hdr", "mean", "auto"});
           }},
          {Kind::choice,
           "output",
           N_("Out_put"),
           N_("One layer, or a group of aligned copies with masks to paint on"),
           {{"layer", N_("One new layer")}, {"masks", N_("Copies with masks")}},
           {},
           false,
           [](const Values& values) { return !is_any(values, "method", {"mean", "median", "hdr"}); }},
          device_argument(),
          {.kind = Kind::choice,
           .name = "canvas",
           .label = N_("Ca_nvas"),
           .help = N_("What becomes of the canvas"),
           .choices = {{"keep", N_("Keep")}, {"common", N_("Crop to the largest whole rectangle")}},
           .added_later = true},
          {.kind = Kind::number,
           .name = "brightness",
           .label = N_("Brigh_tness"),
           .help = N_(
               "For blended exposures: how much lighter the picture is to be, in stops; nothing burns out"),
           .range = {-3, 3, 0, 0.1, N_("stops")},
           .applies = [](const Values& values) { return is_any(values, "method", {"exposure", "auto"}); },
           .added_later = true},
      },
      {
          {Kind::layer, "layer", N_("Layer"),
           N_("The new layer, or the group of copies; in a new image if this one cannot hold it")},
          {Kind::layers, "skipped", N_("Skipped"), N_("The layers that were left out")},
          device_result(),
      },
  };
}

Procedure stitch_procedure() {
  const Procedure merge = merge_procedure();
  Parameter reference = merge.argument("reference"), layers = merge.argument("layers"),
            output = merge.argument("output");
  reference.help = N_("The layer in the middle of the picture; without one, the most suitable");
  layers.help = N_("Which layers to stitch; a group counts as one");
  output.applies = nullptr;
  const auto has_camera = [](const Values& values) { return !is(values, "projection", "flat"); };
  const auto turn = [](const char* name, const char* label, const char* help,
                       bool (*applies)(const Values&)) {
    return Parameter{.kind = Kind::number,
                     .name = name,
                     .label = label,
                     .help = help,
                     .range = {-360, 360, 0, 0.1, "°"},
                     .applies = applies,
                     .per_image = true};
  };
  return {
      stitch_name.data(),
      N_("Stitch _Panorama…"),
      N_("Stitch Panorama"),
      N_("Join overlapping photographs into one level picture"),
      N_("Finds where the camera looked in each layer, levels the horizon, and joins the layers without a "
         "seam into a "
         "new one on top. They may be in any order and in several rows, and one that does not belong is left "
         "out."),
      {
          reference,
          layers,
          {.kind = Kind::choice,
           .name = "projection",
           .label = N_("Pro_jection"),
           .help = N_("How the view is laid out flat"),
           .choices = {{"auto", N_("Automatic (as suits the field)")},
                       {"rectilinear", N_("Rectilinear (straight lines)")},
                       {"cylindrical", N_("Cylindrical (wide views)")},
                       {"equirectangular", N_("Equirectangular (360° viewers)")},
                       {"mercator", N_("Mercator (wide and tall)")},
                       {"stereographic", N_("Stereographic (little planets)")},
                       {"flat", N_("Flat (scans, screenshots, tiles)")}},
           .per_image = true,
           .leads = true},
          {.kind = Kind::number,
           .name = "field-of-view",
           .label = N_("F_ield of view"),
           .help = N_("Across the reference's longer side, in degrees; 0 measures it"),
           .range = {0, 160, 0, 0.1, "°"},
           .advanced = true,
           .applies = has_camera,
           .per_image = true},
          turn("yaw", N_("T_urn"), N_("How many degrees the leveled view is turned to the right"),
               has_camera),
          turn("pitch", N_("_Tilt"), N_("How many degrees the leveled view is turned upwards"), has_camera),
          turn("roll", N_("Ro_ll"), N_("How many degrees the leveled view is turned clockwise"), nullptr),
          {Kind::choice,
           "canvas",
           N_("Ca_nvas"),
           N_("What becomes of the canvas"),
           {{"all", N_("Hold the whole panorama")}, {"common", N_("Crop to the largest whole rectangle")}}},
          output,
          device_argument(),
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The new layer, or the group of copies")},
          {Kind::layers, "placed", N_("Placed"), N_("The layers that were stitched, with the reference")},
          {Kind::numbers, "cameras", N_("Cameras"),
           N_("For each placed layer: its yaw, pitch and roll in degrees, its focal length in pixels or 0 if "
              "it is flat, and its misfit in pixels")},
          merge.results[1],
          device_result(),
      },
  };
}

Procedure replace_procedure() {
  const Procedure find = finding_procedure();
  Parameter pattern = find.argument("pattern"), isolate = find.argument("isolate");
  pattern.help = N_("What to look for; without one, the selected part of the layer");
  pattern.unset = N_("The selection");
  isolate.added_later = false;
  return {
      replace_name.data(),
      N_("_Replace Matches…"),
      N_("Replace Matches"),
      N_("Erase or replace every copy of a thing"),
      N_("Finds every copy of a pattern, and hides each under other parts of the layer or under a "
         "replacement. "
         "The changes go into a new layer."),
      {
          pattern,
          {.kind = Kind::drawable,
           .name = "replacement",
           .label = N_("P_ut in their place"),
           .help = N_("What to put in each match's place, at its angle and size; without one, the matches "
                      "are erased"),
           .unset = N_("Nothing (erase them)")},
          find.argument("measure"),
          find.argument("threshold"),
          find.argument("max-matches"),
          find.argument("min-overlap"),
          find.argument("max-angle"),
          find.argument("max-scale"),
          isolate,
          {.kind = Kind::choice,
           .name = "lighting",
           .label = N_("Lighti_ng"),
           .help = N_("Whether each replacement gets the brightness and color by which its match differs "
                      "from the pattern"),
           .choices = {{"match", N_("As on each match")}, {"keep", N_("Keep")}},
           .applies = [](const Values& values) { return values.at("replacement") != Value(-1); }},
          device_argument(),
          find.argument("faint"),
          find.argument("automatic"),
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The new layer, or none if nothing was found")},
          find.results[0],
          device_result(),
      },
  };
}

Procedure graft_procedure() {
  return {
      graft_name.data(),
      N_("_Take from Another Layer…"),
      N_("Take from Another Layer"),
      N_("Mend a part with another shot, or take over only what was edited"),
      N_("Aligns another picture of the same scene, matches its colors, and adds it as a new layer with a "
         "mask whose "
         "edge runs where the two agree."),
      {
          {.kind = Kind::drawable,
           .name = "source",
           .label = N_("So_urce"),
           .help = N_("The picture to take from; without one, the visible layer next above, or else below"),
           .unset = N_("The layer above, or else below")},
          {Kind::choice,
           "area",
           N_("_Take"),
           N_("At least the selected part, or wherever the source shows other things"),
           {{"selection", N_("The selected part")}, {"changes", N_("Whatever is different")}}},
          merge_procedure().argument("motion"),
          {Kind::choice,
           "colors",
           N_("Color_ing"),
           N_("Whether the source gets the colors of the picture that it mends"),
           {{"match", N_("Match this picture")}, {"keep", N_("Keep")}}},
          device_argument(),
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The aligned copy of the source, with its mask")},
          device_result(),
      },
  };
}

Procedure tile_procedure() {
  return {
      tile_name.data(),
      N_("Make Seam_less Tile…"),
      N_("Make Seamless Tile"),
      N_("Make a straight, evenly lit tile of a texture"),
      N_("Finds how a texture repeats, and makes a new image that tiles without a seam. A texture with no "
         "repeat is "
         "cut where its opposite edges agree best."),
      {
          {.kind = Kind::integer,
           .name = "size",
           .label = N_("Least si_ze"),
           .help = N_("The tile's sides are at least so many pixels long; 0 gives one repeat"),
           .range = {0, 65536, 0, 1, N_("px")}},
          {Kind::choice,
           "lighting",
           N_("Lighti_ng"),
           N_("Whether uneven light is taken out"),
           {{"even", N_("Make it even")}, {"keep", N_("Keep")}}},
          device_argument(),
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The tile, in a new image")},
          {Kind::numbers, "lattice", N_("Lattice"),
           N_("The x and y of the two shortest steps after which the texture looks the same; empty if it "
              "does not repeat")},
          device_result(),
      },
  };
}

Procedure devices_procedure() {
  return {
      devices_name.data(),
      nullptr,
      nullptr,
      N_("List the OpenCL devices"),
      N_("Lists every device of every OpenCL platform. Both lists are empty where there is no OpenCL."),
      {},
      {
          {Kind::strings, "names", N_("Names"), N_("Each device's name, as \"platform: device\"")},
          {Kind::strings, "details", N_("Details"),
           N_("Each device's type, memory and support for double precision")},
      },
      false,
  };
}
// NOLINTEND(bugprone-suspicious-stringview-data-usage)

}  // namespace

std::span<const Procedure> procedures() {
  static const std::vector<Procedure> all{
      map_procedure(),    finding_procedure(), align_procedure(), register_procedure(), merge_procedure(),
      stitch_procedure(), replace_procedure(), graft_procedure(), tile_procedure(),     devices_procedure()};
  return all;
}

const Procedure& find_procedure(std::string_view name) {
  return *std::ranges::find(procedures(), name, &Procedure::name);
}

}  // namespace correlate::jobs
