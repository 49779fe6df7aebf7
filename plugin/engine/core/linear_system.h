#pragma once

#include <cmath>
#include <optional>
#include <vector>

namespace correlate {

// Normal equations: a symmetric matrix, of which only the lower half is used, and a right-hand side.
struct LinearSystem {
  explicit LinearSystem(int unknowns)
      : size(unknowns), matrix(static_cast<std::size_t>(size) * size), right(size) {}

  double& at(int row, int column) { return matrix[static_cast<std::size_t>(row) * size + column]; }

  int size;
  std::vector<double> matrix, right;
};

// By Cholesky's method; none unless the matrix is positive definite.
inline std::optional<std::vector<double>> solve(LinearSystem system) {
  std::vector<double>& x = system.right;
  for (int row = 0; row < system.size; ++row) {
    for (int column = 0; column <= row; ++column) {
      double rest = system.at(row, column);
      for (int k = 0; k < column; ++k) rest -= system.at(row, k) * system.at(column, k);
      if (column == row && !(rest > 0)) return std::nullopt;
      system.at(row, column) = column == row ? std::sqrt(rest) : rest / system.at(column, column);
    }
    for (int k = 0; k < row; ++k) x[row] -= system.at(row, k) * x[k];
    x[row] /= system.at(row, row);
  }
  for (int row = system.size - 1; row >= 0; --row) {
    x[row] /= system.at(row, row);
    for (int k = 0; k < row; ++k) x[k] -= system.at(row, k) * x[row];
  }
  return x;
}

}  // namespace correlate
