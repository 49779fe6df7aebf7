#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry.h"
#include "core/samples.h"

// The calls that differ between GIMP's versions; v2/ and v3/ each implement them. Images and drawables
// are their IDs. Only the thread that GIMP called may use them.
namespace correlate::gimp::host {

constexpr int none = -1;

enum class Model { rgb, gray, indexed };

struct Image {
  Size size;
  Model model = Model::rgb;
  SampleType type = SampleType::u8;  // f32 for double precision too
  bool linear = false;
};

struct Drawable {
  int id = none, image = none;
  std::string name;
  Rect bounds;         // on the canvas
  int components = 1;  // of the pixels that read_pixels gives
  int sample_bytes = 1;
  int mask = none;  // if it has one that is enabled
  bool filtered = false;
};

// Why the last call into GIMP failed.
std::string last_error();

Image describe_image(int image);
// None if there is no such drawable.
std::optional<Drawable> describe_drawable(int drawable);
int selection_of(int image);
// None if nothing is selected.
std::optional<Rect> selection_bounds(int image);
// The item's place in its stack, after that of each group around it; the topmost is 0.
std::vector<int> stacking_path(int item);

// Rows of the drawable's stored numbers, with palette entries as their colours.
void read_pixels(const Drawable& drawable, const Rect& area, std::byte* pixels);
void write_pixels(const Drawable& drawable, const Rect& area, const std::byte* pixels);

int new_image(const Image& like);
// An empty image with the precision and colour space of `image`, and RGB if that is indexed.
int new_image_like(int image);
void delete_image(int image);
void show_image(int image);
// A copy of a drawable as the user sees it, converted into `image`, at the same place on the canvas.
int copy_into(int image, int drawable);

int new_layer(int image, const std::string& name, Size size, bool alpha);
// Inserts a new layer as one undo step, above `neighbour` if that is in the image, and keeps the
// user's choice of layers.
void insert_layer(int image, int layer, Point offset, int neighbour);

}  // namespace correlate::gimp::host
