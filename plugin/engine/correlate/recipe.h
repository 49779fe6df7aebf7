#pragma once

#include <array>
#include <vector>

#include "correlate/comparison.h"
#include "geometry/tiling.h"
#include "records.h"

namespace correlate {

// The weights of the part of the scene that a tile covers.
enum class Cover { empty, opaque, weighted };

// Which slot holds the plane of each role, as one hexadecimal digit per role. Here, none has a slot.
constexpr unsigned no_slots = 0xffffff;
constexpr unsigned with_digit(unsigned digits, int index, int value) {
  return (digits & ~(15U << (4U * index))) | static_cast<unsigned>(value) << (4U * index);
}

// Where each sum of a measure comes from. Every sum is a correlation of one pattern plane with one scene
// plane; where one of the two is merely an opaque layer's outline, a table replaces the transforms.
struct Recipe {
  Recipe(const Comparison& comparison, Cover cover, bool split);

  struct Product {
    int scene_slot, pattern_slot, terms;
  };
  struct Side {
    bool opaque = false;
    unsigned slots = no_slots;  // planes that are transformed come first
    unsigned tables = 0;        // a digit per table, naming its contents
  };

  Side scene, pattern;
  Workload workload;
  std::vector<Product> products;
  std::array<records::Sum, records::SUM_TOTAL> sums{};
};

// The plane roles whose correlation is the sum `which`.
struct Factors {
  int pattern, scene;
  auto operator<=>(const Factors&) const = default;
};
Factors factors_of(int which);

// Enough for every tile of the comparison.
Workload heaviest_workload(const Comparison& comparison, bool split);

}  // namespace correlate
