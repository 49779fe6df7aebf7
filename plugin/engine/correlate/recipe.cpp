#include "correlate/recipe.h"

#include <map>

namespace correlate {
namespace {

std::vector<int> sums_for(const Comparison& comparison) {
  if (comparison.formula() == Measure::raw) return {records::SUM_CROSS, records::SUM_COUNT};
  if (comparison.edges) return {records::SUM_CROSS, records::SUM_WEIGHT, records::SUM_COUNT};
  std::vector<int> sums{records::SUM_CROSS, records::SUM_WEIGHT, records::SUM_COUNT,
                        records::SUM_PATTERN_SQUARE, records::SUM_SCENE_SQUARE};
  for (int c = 0; comparison.formula() != Measure::phase && c < comparison.channels; ++c)
    sums.insert(sums.end(), {records::SUM_PATTERN_VALUE + c, records::SUM_SCENE_VALUE + c});
  return sums;
}

// Gives out one side's planes and tables as they are asked for.
struct Allotment {
  Recipe::Side& side;
  int &planes, &tables;

  int plane(int role) {
    if (const int slot = static_cast<int>(side.slots >> (4U * role) & 15U); slot != records::NO_SLOT)
      return slot;
    side.slots = with_digit(side.slots, role, planes);
    return planes++;
  }

  int table(int role) {
    // Values are squared in the table's wide precision; squares in floats would lose the variance of nearly
    // flat areas.
    const int content =
        side.opaque && role == records::PLANE_SQUARE ? records::SQUARES_OF_VALUES : plane(role);
    side.tables = with_digit(side.tables, tables, content);
    return tables++;
  }
};

int origin_of(Factors factors, const Recipe& recipe, bool split) {
  const bool pattern_outline = recipe.pattern.opaque && factors.pattern >= records::PLANE_WEIGHT;
  const bool scene_outline = recipe.scene.opaque && factors.scene >= records::PLANE_WEIGHT;
  if (pattern_outline && scene_outline) return records::FROM_AREA;
  if (split || (!pattern_outline && !scene_outline)) return records::FROM_PRODUCT;
  return pattern_outline ? records::FROM_SCENE_TABLE : records::FROM_PATTERN_TABLE;
}

}  // namespace

Factors factors_of(int which) {
  if (which >= records::SUM_SCENE_VALUE)
    return {records::PLANE_WEIGHT, records::PLANE_VALUE + which - records::SUM_SCENE_VALUE};
  if (which >= records::SUM_PATTERN_VALUE)
    return {records::PLANE_VALUE + which - records::SUM_PATTERN_VALUE, records::PLANE_WEIGHT};
  constexpr std::array<Factors, records::SUM_PATTERN_VALUE> others{
      {{records::PLANE_PRESENCE, records::PLANE_PRESENCE},
       {records::PLANE_WEIGHT, records::PLANE_WEIGHT},
       {records::PLANE_VALUE, records::PLANE_VALUE},
       {records::PLANE_SQUARE, records::PLANE_WEIGHT},
       {records::PLANE_WEIGHT, records::PLANE_SQUARE}}};
  return others[which];
}

Recipe::Recipe(const Comparison& comparison, Cover cover, bool split) {
  if (cover == Cover::empty) return;
  scene.opaque = cover == Cover::opaque;
  pattern.opaque = comparison.pattern->survey().whole().opaque;
  if (comparison.whitening)
    workload.unwhitened = comparison.channels + (scene.opaque && pattern.opaque ? 0 : 1);
  Allotment of_scene{scene, workload.scene_planes, workload.scene_tables};
  Allotment of_pattern{pattern, workload.pattern_planes, workload.pattern_tables};
  for (int c = 0; c < comparison.channels; ++c) {
    of_scene.plane(records::PLANE_VALUE + c);
    of_pattern.plane(records::PLANE_VALUE + c);
  }

  // Where weights are all 0 or 1, the weight plane also tells which pixels are present.
  const auto distinct_factors = [&](int which) {
    Factors factors = factors_of(which);
    if (which != records::SUM_COUNT || comparison.whitening) return factors;
    if (comparison.pattern->survey().whole().binary) factors.pattern = records::PLANE_WEIGHT;
    if (scene.opaque || comparison.edges || comparison.scene->survey().whole().binary)
      factors.scene = records::PLANE_WEIGHT;
    return factors;
  };
  std::map<Factors, records::Sum> made;
  for (const bool transformed : {true, false}) {
    for (const int which : sums_for(comparison)) {
      const Factors factors = distinct_factors(which);
      const int from = origin_of(factors, *this, split);
      if ((from == records::FROM_PRODUCT) != transformed) continue;
      const auto [entry, fresh] = made.try_emplace(factors, records::Sum{from, 0, 0});
      if (fresh && from == records::FROM_SCENE_TABLE) entry->second.index = of_scene.table(factors.scene);
      if (fresh && from == records::FROM_PATTERN_TABLE)
        entry->second.index = of_pattern.table(factors.pattern);
      if (fresh && from == records::FROM_PRODUCT) {
        entry->second.index = workload.products++;
        products.push_back({of_scene.plane(factors.scene), of_pattern.plane(factors.pattern),
                            which == records::SUM_CROSS ? comparison.channels : 1});
        workload.product_terms += products.back().terms;
        workload.scene_spectra = workload.scene_planes;
        workload.pattern_spectra = workload.pattern_planes;
      }
      sums[which] = entry->second;
    }
  }
  // Directions take too long to make again for each pose of a pattern.
  workload.keeps_scene = workload.products > (comparison.edges ? 0 : 1);
}

Workload heaviest_workload(const Comparison& comparison, bool split) {
  const Workload opaque = Recipe(comparison, Cover::opaque, split).workload;
  if (comparison.scene->survey().whole().opaque) return opaque;
  Workload heaviest = Recipe(comparison, Cover::weighted, split).workload;
  heaviest.pattern_planes = std::max(heaviest.pattern_planes, opaque.pattern_planes);
  heaviest.pattern_tables = std::max(heaviest.pattern_tables, opaque.pattern_tables);
  return heaviest;
}

}  // namespace correlate
