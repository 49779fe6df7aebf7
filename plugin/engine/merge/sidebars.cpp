// A *line* is a row of a page that scrolls up and down, or a column of one that scrolls sideways. A *track*
// runs the other way.

#include <cstring>
#include <numeric>

#include "image/raster.h"
#include "merge/fixed_content.h"

namespace correlate::merge {
namespace {

// A line of a header or a footer differs between two screenshots in at most this share of its pixels, as a
// clock makes it do.
constexpr double most_header_changes = 0.02;
// A sidebar's tracks differ so many times more often where the page agrees than where the screenshots do.
constexpr double sidebar_odds = 3;
// A track with so many edges that move with the page is no part of one.
constexpr int least_page_edges = 3;
// A scroll bar lies within so many pixels of the edge, and changes colour at most so often along a track.
constexpr int scroll_bar_width = 32, most_scroll_bar_steps = 12;

class Scrolling {
 public:
  Scrolling(Size size, bool sideways)
      : sideways_(sideways),
        lines_(sideways ? size.width : size.height),
        tracks_(sideways ? size.height : size.width),
        scores_(tracks_),
        scrolling_(tracks_),
        end_(lines_) {}

  [[nodiscard]] Point pixel(int line, int track) const {
    return sideways_ ? Point{line, track} : Point{track, line};
  }
  [[nodiscard]] int line_of(Point at) const { return sideways_ ? at.x : at.y; }

  // `next` is scrolled on by `step` lines.
  void compare(const Raster& one, const Raster& next, int step) {
    const auto is_fixed = [&](int line) {
      int changes = 0;
      for (int track = 0; track < tracks_; ++track)
        changes += at(one, line, track) != at(next, line, track) ? 1 : 0;
      return changes <= most_header_changes * tracks_;
    };
    int first = 0, end = lines_;
    while (first < end && is_fixed(first)) ++first;
    while (first < end && is_fixed(end - 1)) --end;
    if (end - first <= step) return;
    first_ = compared_ ? std::min(first_, first) : first;
    end_ = compared_ ? std::max(end_, end) : end;
    compared_ = true;
    for (int track = 0; track < tracks_; ++track) score_track(one, next, step, track, first, end);
  }

  // On the lines from `first` to `end`, which are no header or footer.
  void score_track(const Raster& one, const Raster& next, int step, int track, int first, int end) {
    double at_rest = 0, scrolled = 0;
    int steps = 0;
    for (int line = first; line < end; ++line) {
      at_rest += at(one, line, track) != at(next, line, track) ? 1 : 0;
      if (line + step < end) scrolled += at(one, line + step, track) != at(next, line, track) ? 1 : 0;
      if (line > first && line + step < end && at(next, line, track) != at(next, line - 1, track) &&
          at(next, line, track) != at(one, line, track) &&
          at(next, line, track) == at(one, line + step, track) &&
          at(next, line - 1, track) == at(one, line + step - 1, track))
        ++scrolling_[track];
      if (line > first) steps += at(one, line, track) != at(one, line - 1, track) ? 1 : 0;
    }
    at_rest /= end - first;
    scrolled /= end - first - step;
    // A scroll bar's handle only changes its place, so the track's sum stays the same.
    double change = 0, size = 0;
    for (int line = 0; line < lines_; ++line) {
      change += at(one, line, track) - at(next, line, track);
      size += std::abs(at(one, line, track) - at(next, line, track));
    }
    const bool scroll_bar = may_hold_scroll_bar(track) && steps <= most_scroll_bar_steps &&
                            (scrolled > 0 || std::abs(change) < 0.05 * size);
    scores_[track] += scroll_bar ? scrolled + at_rest : scrolled - sidebar_odds * at_rest;
  }

  // Those that lie in a bar at either side.
  [[nodiscard]] std::vector<int> fixed_tracks() const {
    std::vector<int> fixed;
    for (const bool last : {false, true}) {
      const auto track_at = [&](int depth) { return last ? tracks_ - 1 - depth : depth; };
      double sum = 0, best = 0;
      int width = 0;
      for (int depth = 0; depth < tracks_ / 2 && scrolling_[track_at(depth)] < least_page_edges; ++depth) {
        if (sum += scores_[track_at(depth)]; sum <= best) continue;
        best = sum;
        width = depth + 1;
      }
      // A menu's longest word may lie where no two screenshots overlap.
      while (width > 0 && width < tracks_ / 2 && scores_[track_at(width)] == 0) ++width;
      for (int depth = 0; depth < width; ++depth) fixed.push_back(track_at(depth));
    }
    return fixed;
  }

  // A line at which a track has its usual colour.
  [[nodiscard]] int plain_line(const Raster& picture, int track) const {
    std::vector<int> lines(end_ - first_);
    std::iota(lines.begin(), lines.end(), first_);
    std::ranges::nth_element(lines, lines.begin() + std::ssize(lines) / 2, {},
                             [&](int line) { return at(picture, line, track); });
    return lines[lines.size() / 2];
  }

  [[nodiscard]] bool may_hold_scroll_bar(int track) const { return tracks_ - track <= scroll_bar_width; }

  // Of the lines between the header and the footer.
  [[nodiscard]] int first() const { return first_; }
  [[nodiscard]] int end() const { return end_; }

 private:
  [[nodiscard]] float at(const Raster& picture, int line, int track) const {
    const auto [x, y] = pixel(line, track);
    return *picture.at(0, x, y);
  }

  bool sideways_, compared_ = false;
  int lines_, tracks_;
  std::vector<double> scores_;  // for each track, over 0 if it stays put while the page scrolls
  std::vector<int> scrolling_;  // for each track, how many of its edges move with the page
  int first_ = 0, end_;
};

}  // namespace

void continue_sidebars(Stack& stack, const Control& control) {
  const Rect all = stack.frames[0].rect();
  std::vector<std::pair<Point, Frame*>> shots;
  for (Frame& frame : stack.frames) {
    const std::optional<Point> offset = frame.warp.whole_pixel_shift();
    if (!offset || frame.rect() != all) return;
    shots.emplace_back(*offset, &frame);
  }
  const auto share = [&](int Point::* axis) {
    return std::ranges::all_of(shots,
                               [&](const auto& shot) { return shot.first.*axis == shots[0].first.*axis; });
  };
  if (share(&Point::x) == share(&Point::y)) return;
  Scrolling scrolling(all.size(), share(&Point::y));
  std::ranges::stable_sort(shots, {}, [&](const auto& shot) { return scrolling.line_of(shot.first); });
  const auto scrolled = [&](std::size_t index) {
    return scrolling.line_of(shots[index].first) - scrolling.line_of(shots[0].first);
  };
  const auto grey = [&](const Layer& layer) { return read_raster(PreparedLayer(layer, control), all, 1); };
  const Layer top = shots[0].second->read(all).layer;
  const Raster top_grey = grey(top);
  Raster last = top_grey;
  for (std::size_t index = 1; index < shots.size(); ++index) {
    const Raster next = grey(shots[index].second->read(all).layer);
    scrolling.compare(std::exchange(last, next), next, scrolled(index) - scrolled(index - 1));
  }
  std::vector<std::pair<int, int>> tracks;
  for (const int track : scrolling.fixed_tracks())
    tracks.emplace_back(track, scrolling.plain_line(top_grey, track));
  for (std::size_t index = 1; index < shots.size() && !tracks.empty(); ++index) {
    repaint(
        *shots[index].second, 0, [](const Rect&) { return true; },
        [=, step = scrolled(index)](const Excerpt& excerpt, std::byte* pixels) {
          const std::size_t sample = sample_size(top.pixels.type);
          for (int line = scrolling.first(); line < scrolling.end(); ++line) {
            for (const auto& [track, plain] : tracks) {
              const Point to = scrolling.pixel(line, track),
                          from = scrolling.pixel(line + step < scrolling.end() ? line + step : plain, track);
              if (!excerpt.bounds().contains({to.x, to.y, 1, 1})) continue;
              std::byte* own =
                  pixels + excerpt.bounds().index_of(to.x, to.y) * excerpt.layer.components * sample;
              const auto on_top = [&](Point at) {
                return top.pixels.data.get() + all.index_of(at.x, at.y) * top.components * sample;
              };
              // Whatever differs from the first screenshot may be part of the page.
              if (scrolling.may_hold_scroll_bar(track) ||
                  std::memcmp(own, on_top(to), top.colours() * sample) == 0)
                std::memcpy(own, on_top(from), top.colours() * sample);
            }
          }
        });
  }
}

}  // namespace correlate::merge
