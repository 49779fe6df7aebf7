#include "filters/merge/provenance.h"

#include <sstream>

#include "handles.h"
#include "host/gimp_enums.h"
#include "host/pixel_transfer.h"

namespace correlate::gimp {
namespace {

// XCF files keep it, so docs/scripting.md gives its format.
constexpr const char* sources_parasite = "gimp-correlate-sources";

std::string hash_of(const void* bytes, std::size_t count) {
  constexpr std::size_t digits = 16;
  return taken(g_compute_checksum_for_data(G_CHECKSUM_SHA256, static_cast<const guchar*>(bytes), count))
      .substr(0, digits);
}

// Three ways to know a layer again. Users rename layers, paint on them, and copy them to other images, where
// they get new tattoos; so two must agree.
struct Identity {
  guint tattoo = 0;
  std::string name, pixels;  // hashes

  [[nodiscard]] bool matches(const Identity& other, bool same_image) const {
    return int{same_image && tattoo == other.tattoo} + int{name == other.name} +
               int{pixels == other.pixels} >=
           2;
  }
};

Identity identity_of(const host::Drawable& layer) {
  constexpr int sampled_side = 128;
  const Rect& all = layer.bounds;
  const Rect middle =
      intersection(all, {all.x + (all.width - sampled_side) / 2, all.y + (all.height - sampled_side) / 2,
                         sampled_side, sampled_side});
  const Samples samples = read_samples(layer, middle, [](double) {});
  return {static_cast<guint>(gimp_item_get_tattoo(host::item_of(layer.id))),
          hash_of(layer.name.data(), layer.name.size()),
          hash_of(samples.data.get(), middle.area() * layer.components * sample_size(samples.type))};
}

}  // namespace

void record_sources(int result, std::span<const host::Drawable> sources) {
  std::string text = std::to_string(gimp_item_get_tattoo(host::item_of(result))) + '\n';
  for (const host::Drawable& source : sources) {
    const Identity identity = identity_of(source);
    text += format("%u %s %s\n", identity.tattoo, identity.name.c_str(), identity.pixels.c_str());
  }
  const Parasite parasite(
      gimp_parasite_new(sources_parasite, GIMP_PARASITE_PERSISTENT, text.size(), text.data()),
      gimp_parasite_free);
  require(gimp_item_attach_parasite(host::item_of(result), parasite.get()));
}

bool is_merged_from(const host::Drawable& layer, std::span<const host::Drawable> others) {
  const Parasite parasite(gimp_item_get_parasite(host::item_of(layer.id), sources_parasite),
                          gimp_parasite_free);
  if (!parasite) return false;
  std::istringstream text(std::string(static_cast<const char*>(parasite->data), parasite->size));
  guint own_tattoo = 0;
  text >> own_tattoo;
  const bool same_image = std::cmp_equal(own_tattoo, gimp_item_get_tattoo(host::item_of(layer.id)));
  std::vector<Identity> sources;
  for (Identity source; text >> source.tattoo >> source.name >> source.pixels;) sources.push_back(source);
  return std::ranges::any_of(others, [&](const host::Drawable& other) {
    if (other.id == layer.id) return false;
    const Identity identity = identity_of(other);
    return std::ranges::any_of(sources,
                               [&](const Identity& source) { return source.matches(identity, same_image); });
  });
}

}  // namespace correlate::gimp
