#pragma once

#include "jobs/engine_task.h"
#include "jobs/move.h"
#include "jobs/parameters.h"

namespace correlate::jobs {

enum class Apply { transform, whole_pixels, none };

struct AlignSettings {
  AlignSettings() = default;
  // Of Align or Register. Refuses values that are not allowed.
  AlignSettings(const Procedure& procedure, const Values& values);

  align::Options options;
  Apply apply = Apply::none;
  Canvas canvas = Canvas::keep;
  std::string device;
};

// Of a procedure that has Align's motions and "none".
std::optional<align::Motion> motion_in(const Procedure& procedure, const Values& values);

// Its yaw, pitch and roll, and its focal length.
using CameraRow = std::array<double, 4>;

// Where a layer belongs, as users are told.
struct Outcome {
  const char* why_skipped = nullptr;  // as the end of a sentence; null if it was aligned
  std::array<double, 5> row{0, 0, 0, 1, 1};
  Warp warp{};
  double misfit = 0;
  std::vector<align::Attempt> attempts{};
  std::optional<CameraRow> camera{};
};

// Where layers were found to belong, and which of them are left out.
struct Placed {
  std::vector<Rect> places;  // where they lie on the canvas
  int reference = 0;
  std::vector<align::Placement> placements;
  std::vector<const char*> why_skipped;
  std::vector<CameraRow> cameras{};  // only of a panorama

  // For each layer. The scores in them take every pixel.
  [[nodiscard]] std::vector<Outcome> outcomes() const;
};

std::vector<align::Placement> measure_layers(const align::Layers& layers, const align::Options& options,
                                             EngineTask& engine, Progress& progress, Span span);

// The moves that the host is to make.
struct Alignment : Placed {
  // Why the host cannot move a layer so; null if it can.
  using Obstacle = std::function<const char*(const Move&)>;
  Alignment(const AlignSettings& settings, const align::Layers& layers, std::vector<align::Placement> found,
            const Obstacle& obstacle = {});

  [[nodiscard]] bool changes_anything() const { return applied && moves.size() > 1; }
  // The canvas that the settings call for. If there is none, the user is told, and it stays as it is `now`.
  [[nodiscard]] Rect fitted_canvas(const Rect& now, const Progress& progress) const;

  std::vector<Move> moves;  // the reference's comes first, and stays put
  bool applied;
  Canvas canvas;
};

}  // namespace correlate::jobs
