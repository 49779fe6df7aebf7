#include "align/network.h"

#include <set>

#include "core/linear_system.h"

namespace correlate::align {
namespace {

// Two doubtful edges outvote any one.
double vote_of(const Edge& edge) {
  const double quality = edge.link.evidence / (edge.link.evidence + 50);
  return (edge.link.unique ? 1 : 0.2) * (1 + quality);
}

class Network {
 public:
  Network(const std::vector<Rect>& pieces, int reference) : pieces_(pieces), reference_(reference) {}

  struct Draft {
    Layout layout;
    std::vector<std::size_t> tree;  // the edges that the poses came from
    double support = 0;
  };

  // Places the pieces along the strongest edges, and sees how many of the others agree.
  [[nodiscard]] Draft draft(const std::vector<Edge>& edges, const std::set<std::size_t>& banned) const {
    Draft draft{{std::vector<std::optional<Pose>>(pieces_.size()), {}}, {}};
    auto& poses = draft.layout.poses;
    poses[reference_] = Pose{};
    for (std::size_t i = 0; i < edges.size();) {
      const auto& [fixed, moving, link] = edges[i];
      if (poses[fixed].has_value() == poses[moving].has_value() || banned.contains(i)) {
        ++i;
        continue;
      }
      if (poses[fixed]) {
        poses[moving] = poses[fixed]->after(link.pose);
      } else {
        poses[fixed] = poses[moving]->after(link.pose.inverse());
      }
      draft.tree.push_back(std::exchange(i, 0));
    }
    std::set<std::pair<int, int>> linked;
    for (const Edge& edge : edges) {
      if (!agrees(edge, poses)) continue;
      draft.layout.edges.push_back(edge);
      draft.support += vote_of(edge);
      linked.insert(std::minmax(edge.fixed, edge.moving));
    }
    // Pieces that lie far over each other and yet did not match speak against a layout.
    for (int b = 0; b < std::ssize(pieces_); ++b)
      for (int a = 0; a < b; ++a)
        if (poses[a] && poses[b] && !linked.contains({a, b}) &&
            bounds_overlap(pieces_[a], *poses[a], pieces_[b], *poses[b]) > 0.3)
          draft.support -= 0.5;
    return draft;
  }

  // One step of Gauss and Newton on the gaps between the corners of the overlaps.
  void adjust(Layout& layout, Freedom freedom) const {
    const int each = freedom.unknowns();
    LinearSystem system(each * static_cast<int>(pieces_.size()));
    for (int i = 0; i < system.size; ++i) system.at(i, i) = 1e-9;
    const auto centre = [&](int piece) { return (*layout.poses[piece])(centre_of(pieces_[piece])); };
    for (const Edge& edge : layout.edges) {
      const double weight = 1 / (std::pow(edge.link.error, 2) + 1e-3);
      for (const Spot corner : corners_of(shared_part(edge))) {
        const Spot own = (*layout.poses[edge.moving])(corner),
                   other = (*layout.poses[edge.fixed])(edge.link.pose(corner));
        std::vector<std::pair<int, Spot>> effects;
        for (const auto& [piece, spot, sign] :
             {std::tuple(edge.moving, own, 1.0), std::tuple(edge.fixed, other, -1.0)}) {
          const auto motions = small_moves_at((spot - centre(piece)) / radius_of(pieces_[piece]));
          for (int k = 0; piece != reference_ && k < each; ++k)
            effects.emplace_back(piece * each + k, sign * motions[k]);
        }
        for (const auto& [row, effect] : effects) {
          system.right[row] += weight * (std::conj(effect) * (other - own)).real();
          for (const auto& [column, second] : effects)
            system.at(row, column) += weight * (std::conj(effect) * second).real();
        }
      }
    }
    const std::optional<std::vector<double>> steps = solve(std::move(system));
    for (int piece = 0; steps && piece < std::ssize(pieces_); ++piece) {
      if (!layout.poses[piece]) continue;
      const double* step = &(*steps)[piece * each];
      const Spot turn = std::exp(Spot(freedom.scale ? step[3] : 0, freedom.angle ? step[2] : 0) /
                                 radius_of(pieces_[piece]));
      layout.poses[piece] = Pose::taking(centre(piece), centre(piece) + Spot(step[0], step[1]), turn)
                                .after(*layout.poses[piece]);
    }
  }

 private:
  [[nodiscard]] Rect shared_part(const Edge& edge) const {
    return intersection(pieces_[edge.moving], edge.link.pose.inverse().bounds_of(pieces_[edge.fixed]));
  }

  // Errors add up along a tree, so this is far looser than the final fit.
  [[nodiscard]] bool agrees(const Edge& edge, const std::vector<std::optional<Pose>>& poses) const {
    return poses[edge.fixed] && poses[edge.moving] &&
           poses[edge.fixed]
                   ->inverse()
                   .after(*poses[edge.moving])
                   .distance_to(edge.link.pose, shared_part(edge)) <
               2 + 0.01 * radius_of(pieces_[edge.moving]);
  }

  const std::vector<Rect>& pieces_;
  int reference_;
};

}  // namespace

Layout solve_layout(const std::vector<Rect>& pieces, int reference, std::vector<Edge> edges,
                    Freedom freedom) {
  std::ranges::stable_sort(edges, std::greater(), vote_of);
  const Network network(pieces, reference);
  std::set<std::size_t> banned;
  Network::Draft best = network.draft(edges, banned);
  // A wrong edge in the tree makes right ones disagree, so the tree without it has more support.
  while (best.layout.edges.size() < edges.size()) {
    std::optional<std::size_t> worst;
    for (const std::size_t suspect : std::vector(best.tree)) {
      banned.insert(suspect);
      if (Network::Draft other = network.draft(edges, banned); other.support > best.support + 1e-9) {
        best = std::move(other);
        worst = suspect;
      }
      banned.erase(suspect);
    }
    if (!worst) break;
    banned.insert(*worst);
  }
  for (int step = 0; step < (freedom.angle ? 3 : 1); ++step) network.adjust(best.layout, freedom);
  for (std::size_t i = 0; i < pieces.size(); ++i)
    if (auto& pose = best.layout.poses[i]) pose = pose->snapped(pieces[i], 0.002).value_or(*pose);
  return best.layout;
}

double bounds_overlap(const Rect& a, const Pose& a_pose, const Rect& b, const Pose& b_pose) {
  const Rect other = a_pose.inverse().after(b_pose).bounds_of(b);
  return static_cast<double>(intersection(a, other).area()) /
         static_cast<double>(std::min(a.area(), other.area()));
}

}  // namespace correlate::align
