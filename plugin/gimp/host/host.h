#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "geometry/rect.h"
#include "image/samples.h"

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

  [[nodiscard]] Rect canvas() const { return {0, 0, size.width, size.height}; }
};

struct Drawable {
  int id = none, image = none;
  std::string name;
  Rect bounds;         // on the canvas
  int components = 1;  // of the pixels that read_pixels gives
  int sample_bytes = 1;
  SampleType type = SampleType::u8;  // masks and channels need not have their image's
  int mask = none;                   // if it has one that is enabled
  bool filtered = false;
};

// Why the last call into GIMP failed.
std::string last_error();

Image describe_image(int image);
// None if there is no such drawable.
std::optional<Drawable> describe_drawable(int drawable);

std::vector<int> open_images();
// These list from the top down.
std::vector<int> channels_of(int image);
std::vector<int> layers_of(int image);
std::vector<int> children_of(int group);
int layer_of_mask(int mask);

// Whether its pixels are all there is to it: it is no group, and no text, link, vector or indexed layer.
bool is_plain_layer(int layer);

// The items that the user has chosen to work on.
struct Chosen {
  std::vector<int> layers, channels;
};
Chosen chosen_items(int image);
void choose_items(int image, const Chosen& chosen);
// GIMP 2.10 has only one chosen layer, but others can be linked, and those move together.
std::vector<int> with_linked(int image, std::vector<int> drawables);
void while_unlinked(int layer, const std::function<void()>& action);

// Rows of the drawable's stored numbers, with palette entries as their colours.
void read_pixels(const Drawable& drawable, const Rect& area, std::byte* pixels);
// `area` is made of whole tiles of GIMP's. Undo does not record this.
void write_pixels(const Drawable& drawable, const Rect& area, const std::byte* pixels);

// A new name in GIMP's temporary folder.
std::string temporary_path();
// A copy of a drawable as the user sees it, converted into `image`, at the same place on the canvas. A
// group with filters needs an empty image, and has its mask merged into it.
int copy_into(int image, int drawable);

int new_layer(int image, const std::string& name, Size size, bool alpha);
// These are empty, and not yet in the image.
int new_group(int image);
int new_channel(int image, Size size);
// A visible path of closed Bézier strokes, each a list of x and y.
void add_path(int image, const std::string& name, const std::vector<std::vector<double>>& strokes);

}  // namespace correlate::gimp::host
