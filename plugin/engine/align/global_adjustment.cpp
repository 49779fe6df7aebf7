// Gauss-Newton on the reprojection errors at the corners of each overlap. Errors are measured in the pieces'
// own pixels, since on the canvas they could be lowered by shrinking every piece.
#include "align/global_adjustment.h"

#include <Eigen/SparseCholesky>

#include "geometry/coverage.h"

namespace correlate::align {
namespace {

// In pixels: the floor of an edge's standard error, and the value for an edge that has none.
constexpr double least_edge_error = 0.03, unknown_edge_error = 1;
// Factors by which a corner is enlarged beyond its piece's similarity: one that shows, and one that is too
// much.
constexpr double visible_growth = 1.3, largest_growth = 3;
constexpr int most_adjustments = 6;
// In pixels. A pose that is this near to whole pixels is off by rounding alone.
constexpr double rounding_distance = 0.002;

using Poses = std::vector<std::optional<Transform>>;

class NormalEquations {
 public:
  explicit NormalEquations(int size) : right_(Eigen::VectorXd::Zero(size)) {
    for (int i = 0; i < size; ++i) entries_.emplace_back(i, i, 1e-9);
  }

  // Adds a residual, with its derivative by each unknown that it depends on.
  void add(Spot gap, std::span<const std::pair<int, Spot>> effects, double weight) {
    for (const auto& [row, effect] : effects) {
      right_[row] -= weight * inner(effect, gap);
      for (const auto& [column, other] : effects)
        if (column <= row) entries_.emplace_back(row, column, weight * inner(effect, other));
    }
  }

  [[nodiscard]] Eigen::VectorXd solve() const {
    Eigen::SparseMatrix<double> matrix(right_.size(), right_.size());
    matrix.setFromTriplets(entries_.begin(), entries_.end());
    return Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(matrix).solve(right_);
  }

 private:
  std::vector<Eigen::Triplet<double>> entries_;
  Eigen::VectorXd right_;
};

class Adjustment {
 public:
  Adjustment(const std::vector<Edge>& edges, const std::vector<Rect>& pieces, int reference)
      : edges_(edges), pieces_(pieces), reference_(reference) {}

  // Each edge's nearest similarity, chained along the strongest edges.
  [[nodiscard]] Poses chained_similarities() const {
    std::vector<Edge> similar = edges_;
    for (Edge& edge : similar)
      edge.measured.transform = edge.measured.transform.similarity_over(shared_by(edge));
    return consistent_graph(pieces_, reference_, similar).poses;
  }

  [[nodiscard]] Poses adjusted(Poses poses, MotionModel model) const {
    for (int round = 0; round < most_adjustments; ++round) {
      NormalEquations equations(model.size() * static_cast<int>(pieces_.size()));
      for (const Edge& edge : edges_) add_edge(equations, edge, poses, model);
      const Eigen::VectorXd steps = equations.solve();
      if (!steps.allFinite()) break;
      for (int piece = 0; piece < std::ssize(pieces_); ++piece)
        if (poses[piece])
          poses[piece] = poses[piece]->after(model.update(
              std::span(steps.data(), steps.size()).subspan(piece * model.size()), pieces_[piece]));
      if (steps.lpNorm<Eigen::Infinity>() < rounding_distance) break;
    }
    return poses;
  }

  // A piece with an edge to the reference may be enlarged by any factor, since that was measured directly,
  // but none may cross the horizon.
  [[nodiscard]] Plane plane_of(const Poses& poses, const Poses& similarities) const {
    Plane plane = Plane::fits;
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      const auto &pose = poses[piece], &similarity = similarities[piece];
      if (!pose || !similarity) continue;
      const auto joins_reference = [&](const Edge& edge) {
        return std::minmax(edge.fixed, edge.moving) == std::minmax(piece, reference_);
      };
      const double limit = std::ranges::any_of(edges_, joins_reference) ? HUGE_VAL : largest_growth;
      for (const Spot corner : corners_of(pieces_[piece])) {
        const double growth = pose->scale_at(corner) / similarity->scale();
        if (!(growth > 0 && growth < limit)) return Plane::fails;
        if (growth > visible_growth) plane = Plane::stretches;
      }
    }
    return plane;
  }

 private:
  [[nodiscard]] Rect shared_by(const Edge& edge) const {
    return shared_part(pieces_[edge.moving], pieces_[edge.fixed], edge.measured.transform);
  }

  void add_edge(NormalEquations& equations, const Edge& edge, const Poses& poses, MotionModel model) const {
    const Transform relative = poses[edge.fixed]->inverse().after(*poses[edge.moving]);
    const double weight =
        1 / (std::pow(edge.measured.error.value_or(unknown_edge_error), 2) + std::pow(least_edge_error, 2));
    for (const Spot corner : corners_of(shared_by(edge))) {
      const Spot there = relative(corner);
      const auto moved = model.jacobian(corner, pieces_[edge.moving]),
                 held = model.jacobian(there, pieces_[edge.fixed]);
      std::vector<std::pair<int, Spot>> effects;
      for (int k = 0; k < model.size(); ++k) {
        if (edge.moving != reference_)
          effects.emplace_back(edge.moving * model.size() + k, relative.step_at(corner, moved[k]));
        if (edge.fixed != reference_) effects.emplace_back(edge.fixed * model.size() + k, -held[k]);
      }
      equations.add(there - edge.measured.transform(corner), effects, weight);
    }
  }

  const std::vector<Edge>& edges_;
  const std::vector<Rect>& pieces_;
  int reference_;
};

}  // namespace

void adjust_globally(PoseGraph& graph, const std::vector<Rect>& pieces, int reference) {
  MotionModel model;
  for (const Edge& edge : graph.edges)
    if (!model.includes(edge.measured.model)) model = edge.measured.model;
  const Adjustment adjustment(graph.edges, pieces, reference);
  if (!model.has(MotionModel::shear)) {
    graph.poses = adjustment.adjusted(graph.poses, model);
  } else {
    const Poses similarities = adjustment.adjusted(adjustment.chained_similarities(), models::similarity);
    graph.poses = adjustment.adjusted(graph.poses, model);
    graph.plane = adjustment.plane_of(graph.poses, similarities);
    if (graph.plane == Plane::fails) graph.poses = similarities;
  }
  for (std::size_t i = 0; i < pieces.size(); ++i)
    if (auto& pose = graph.poses[i]) pose = pose->snapped(pieces[i], rounding_distance).value_or(*pose);
}

}  // namespace correlate::align
