#pragma once

#include "align/align.h"
#include "stitch/panorama.h"

namespace correlate::stitch {

// What the layers are taken to be.
enum class Model { automatic, cameras, plane };

struct Options {
  Model model = Model::automatic;
  std::optional<double> field_of_view{};  // in degrees across the reference's longer side; it implies cameras
  bool operator==(const Options&) const = default;
};

struct Stitched {
  // If there is a panorama, these have no warps yet.
  std::vector<align::Placement> placements;
  std::optional<Panorama> panorama{};
};

// For a preview, which can show something before the work is done.
struct Onlooker {
  align::OnPlaced on_placed{};                              // on a plane
  std::function<void(const Panorama&)> on_first_cameras{};  // to within a few pixels
};

// Finds how overlapping pieces belong together: as the frames of a turning camera, or on one plane as a
// mosaic with the options `flat`.
Stitched stitch_layers(Correlator& correlator, const align::Layers& layers, const align::Options& flat,
                       const Options& options, const Control& control, const Onlooker& onlooker = {});

}  // namespace correlate::stitch
