// Gauss-Newton on the reprojection errors at the corners of each overlap. Errors are measured in the pieces'
// own pixels, since on the canvas they could be lowered by shrinking every piece.
#include "align/global_adjustment.h"

#include <Eigen/SparseCholesky>

#include "geometry/coverage.h"

namespace correlate::align {
namespace {

// In pixels: the floor of an edge's standard error, and the value for an edge that has none.
constexpr double least_edge_error = 0.03, unknown_edge_error = 1;
// In pixels: standard deviations of the prior that holds each piece near a similarity. The prior is loosened
// step by step, until it would let a corner be enlarged by more than `largest_growth`.
constexpr std::array expected_distortions{0.003, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4};
constexpr double largest_growth = 3;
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

  // Initial poses: each edge's nearest similarity, chained along the strongest edges. Chained homographies
  // could enlarge far pieces without bound.
  [[nodiscard]] Poses chained_similarities() const {
    std::vector<Edge> similar = edges_;
    for (Edge& edge : similar)
      edge.measured.transform = edge.measured.transform.similarity_over(shared_by(edge));
    return consistent_graph(pieces_, reference_, similar).poses;
  }

  [[nodiscard]] Poses adjusted(Poses poses, MotionModel model, double expected_distortion) const {
    for (int round = 0; round < most_adjustments; ++round) {
      NormalEquations equations(model.size() * static_cast<int>(pieces_.size()));
      for (const Edge& edge : edges_) add_edge(equations, edge, poses, model);
      for (int piece = 0; piece < std::ssize(pieces_); ++piece)
        if (poses[piece] && piece != reference_)
          add_shape(equations, piece, *poses[piece], model, expected_distortion);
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

  // Whether a piece is enlarged too much, or crosses the horizon. A piece with an edge to the reference may
  // be enlarged by any factor, since that was measured directly.
  [[nodiscard]] bool runs_away(const Poses& poses, const Poses& similarities) const {
    for (int piece = 0; piece < std::ssize(pieces_); ++piece) {
      const auto joins_reference = [&](const Edge& edge) {
        return std::minmax(edge.fixed, edge.moving) == std::minmax(piece, reference_);
      };
      const double limit = std::ranges::any_of(edges_, joins_reference) ? HUGE_VAL : largest_growth;
      for (const Spot corner : corners_of(pieces_[piece]))
        if (poses[piece] && !(poses[piece]->scale_at(corner) > 0 &&
                              poses[piece]->scale_at(corner) < limit * similarities[piece]->scale()))
          return true;
    }
    return false;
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

  void add_shape(NormalEquations& equations, int piece, const Transform& pose, MotionModel model,
                 double expected) const {
    if (!model.has(MotionModel::shear)) return;
    const Rect& rect = pieces_[piece];
    const auto distortion = [&](const Transform& of, Spot corner) {
      return of.similarity_over(rect).inverse()(of(corner)) - corner;
    };
    for (const Spot corner : corners_of(rect)) {
      std::vector<std::pair<int, Spot>> effects;
      for (int k = models::similarity.size(); k < model.size(); ++k) {
        std::array<double, MotionModel::generators> unit{};
        unit.at(k) = 1;
        effects.emplace_back(
            piece * model.size() + k,
            distortion(pose.after(model.update(unit, rect)), corner) - distortion(pose, corner));
      }
      equations.add(distortion(pose, corner), effects, 1 / (expected * expected));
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
    graph.poses = adjustment.adjusted(graph.poses, model, 0);
  } else {
    const Poses similarities = graph.poses = adjustment.chained_similarities();
    for (const double expected : expected_distortions) {
      const Poses looser = adjustment.adjusted(graph.poses, model, expected);
      if (adjustment.runs_away(looser, similarities)) break;
      graph.poses = looser;
    }
  }
  for (std::size_t i = 0; i < pieces.size(); ++i)
    if (auto& pose = graph.poses[i]) pose = pose->snapped(pieces[i], rounding_distance).value_or(*pose);
}

}  // namespace correlate::align
