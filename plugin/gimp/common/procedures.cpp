// The public interface. Names, order and meaning never change; see docs/architecture.md before adding to it.
#include "common/procedures.h"

#include <algorithm>

#include "common/map_command.h"
#include "common/wording.h"

namespace correlate::gimp {
namespace {

using Kind = Parameter::Kind;

Values list_devices(const Call& /*call*/) {
  std::vector<std::string> names, details;
  for (const opencl::Device& device : opencl::list_devices()) {
    names.push_back(valid_text(device.name));
    details.push_back(describe(device));
  }
  return {{"names", names}, {"details", details}};
}

Procedure map_procedure() {
  return {
      "plug-in-correlate-map",
      N_("Correlation _Map…"),
      N_("Correlation Map"),
      N_("Show how well a pattern matches each place of a layer"),
      N_("Slides a pattern over the scene, scores each placement, and adds the scores as a new layer. "
         "Transparency and layer masks count as weights. Returns the best placement."),
      {
          {Kind::drawable, "pattern", N_("_Pattern"),
           N_("What to look for; without one, the selected part of the layer, or else the layer itself")},
          {Kind::choice,
           "measure",
           N_("_Measure"),
           N_("How a placement is scored"),
           {{"normalized", N_("Normalized (ignores brightness and contrast)")},
            {"raw", N_("Raw (sum of products)")},
            {"difference", N_("Difference (same colors)")},
            {"phase", N_("Phase (fine detail, sharp peak)")}}},
          {Kind::choice,
           "extent",
           N_("_Extent"),
           N_("Which placements the map covers"),
           {{"same", N_("Same size as the layer")},
            {"valid", N_("Pattern wholly inside")},
            {"full", N_("Any overlap")},
            {"corner", N_("By the pattern's top left corner")}}},
          {Kind::choice,
           "channels",
           N_("C_hannels"),
           N_("Whether brightness or all three colors are compared"),
           {{"luminance", N_("Luminance")}, {"color", N_("Color")}}},
          {Kind::number,
           "min-overlap",
           N_("Minimum o_verlap"),
           N_("The least share of the smaller layer that must lie on the other, from 0 to 1"),
           {},
           0,
           1,
           0.5},
          {Kind::choice,
           "output",
           N_("O_utput"),
           N_("How the scores are shown"),
           {{"heat", N_("Heat map")}, {"gray", N_("Gray")}, {"values", N_("Exact values")}}},
          {Kind::choice,
           "method",
           N_("Me_thod"),
           N_("The fastest way, or plain sums in double precision"),
           {{"auto", N_("Automatic (fast)")}, {"direct", N_("Direct sums (slow)")}}},
          {Kind::device, "device", N_("_Device"),
           N_("The OpenCL device: \"auto\", \"gpu\", \"cpu\", or any part of a device's name")},
      },
      {
          {Kind::layer, "layer", N_("Layer"), N_("The map; in a new image if this one cannot hold it")},
          {Kind::number, "x", N_("X"), N_("The horizontal offset that lays the pattern on its best match")},
          {Kind::number, "y", N_("Y"), N_("The vertical offset that lays the pattern on its best match")},
          {Kind::number, "score", N_("Score"), N_("The score of the best match")},
          {Kind::device, "device-used", N_("Device used"),
           N_("The name of the device that computed the map")},
      },
      [](const Call& call) { return correlation_map(find_procedure("plug-in-correlate-map"), call); },
  };
}

Procedure devices_procedure() {
  return {
      "plug-in-correlate-devices",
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
      list_devices,
  };
}

}  // namespace

std::span<const Procedure> procedures() {
  static const std::vector<Procedure> all{map_procedure(), devices_procedure()};
  return all;
}

const Procedure& find_procedure(std::string_view name) {
  return *std::ranges::find(procedures(), name, &Procedure::name);
}

}  // namespace correlate::gimp
