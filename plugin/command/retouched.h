#pragma once

#include "command/scenes.h"
#include "retouch/overlay.h"

namespace correlate::command {

// A picture's pixels in the colour space and the sample type of a scene.
Layer as_for(const Picture& picture, const Scene& scene);

// A new layer over a scene.
struct Retouching {
  std::string name;
  Rect bounds;
  std::function<Raster(const Rect&)> pixels;
  retouch::Overlay shown;  // its weights say where the layer shows
  bool is_masked = false;  // whether they are its mask, and not its alpha
};

// Whether the request's pictures keep their layers.
bool writes_layers(const Request& request);

// Adds a scene's line, and writes a picture that is made on another thread, to --save or into the output
// folder.
void add_picture(Run& run, const Scene& scene, std::function<Picture()> picture,
                 std::function<Fields()> fields);
// The same for the scene with its retouching, as two layers or as one.
void add_retouched(Run& run, const Scene& scene, Retouching retouching, std::function<Fields()> fields);

// Part of a picture of floats, in the sample type of `like`, and with its colours.
Layer packed(const std::function<Raster(const Rect&)>& pixels, const Rect& area, const Layer& like,
             bool alpha);

}  // namespace correlate::command
