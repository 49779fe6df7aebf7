#pragma once

#include <functional>
#include <span>

#include "register/cell.h"
#include "register/refine.h"

// The statistics by which two pictures' slopes are compared, cell by cell.
namespace correlate::align {

// Sums of products of slopes.
struct Tensor {
  Tensor() = default;
  Tensor(const Cell::Side& a, const Cell::Side& b);

  [[nodiscard]] double between(Spot a, Spot b) const {
    return xx * a.real() * b.real() + xy * (a * b).imag() / 2 + yy * a.imag() * b.imag();
  }
  [[nodiscard]] double along(Spot way) const { return between(way, way); }
  [[nodiscard]] double total() const { return xx + yy; }

  double xx = 0, xy = 0, yy = 0;
};

struct CellSums {
  CellSums() = default;
  explicit CellSums(Cell cell);

  double weight = 0;
  double concentration = 0;  // 1 over the number of pixels that the fixed side's slopes amount to
  Tensor own, others, cross;
  double own_gain = 0, others_gain = 0;
};

// Sets the gains. Faint cells count for less than others, but far more than their contrast would give them.
void level_contrast(std::vector<CellSums>& cells);

struct Accord {
  [[nodiscard]] double evidence() const {
    return std::atanh(std::clamp(correlation, 0.0, 0.9999)) * std::sqrt(pixels);
  }

  double correlation = 0, energy = 0, pixels = 0;
  double steadiness = 0;  // the correlation over its standard error from cell to cell
};

// Of the part of the slopes that `part` picks out.
Accord accord_of(const std::vector<CellSums>& cells, const std::function<double(const Tensor&)>& part);

// The small motion whose effects on the two pictures are least alike, as a map from a cell's place to its
// move. None if there is no telling, as for a copy.
std::optional<Pose> weakest_motion(const std::vector<CellSums>& cells, std::span<const Spot> places,
                                   Freedom freedom);

double lower_quartile_of_misfits(const std::vector<CellSums>& cells);

}  // namespace correlate::align
