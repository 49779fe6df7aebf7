#include "retouch/overlay.h"

#include "image/filters.h"

namespace correlate::retouch {

int Pieces::add(const Raster& piece) {
  const auto number = static_cast<int>(all_.size());
  all_.push_back(piece);
  bounds_ = enclosure(bounds_, piece.bounds());
  for_each_pixel(at_level(piece.bounds(), square_level),
                 [&](Point square) { squares_[key_of(square)].push_back(number); });
  return number;
}

std::vector<int> Pieces::within(const Rect& area) const {
  std::vector<int> numbers;
  for_each_pixel(at_level(intersection(area, bounds_), square_level), [&](Point square) {
    if (const auto found = squares_.find(key_of(square)); found != squares_.end())
      std::ranges::copy_if(found->second, std::back_inserter(numbers),
                           [&](int number) { return !intersection(all_[number].bounds(), area).empty(); });
  });
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

void lay_over(const Raster& ground, const Raster& piece) {
  const Rect shared = intersection(ground.bounds(), piece.bounds());
  if (shared.empty()) return;
  const Raster below = ground.cropped(shared), alpha = weights_of(piece.cropped(shared)),
               cover = weights_of(below);
  update(
      below,
      [](float& value, float over, float share, float under) {
        const float rest = under * (1 - share);
        value = share > 0 ? (share * over + rest * value) / (share + rest) : value;
      },
      piece, alpha, cover);
  update(cover, [](float& under, float share) { under += share * (1 - under); }, alpha);
}

void Overlay::lay_on(const Raster& ground, int level) const {
  const Rect area = at_level_zero(ground.bounds(), level);
  for (const int number : pieces_.within(area))
    lay_over(ground, halved(pieces_[number].cropped(intersection(pieces_[number].bounds(), area)), level));
}

Raster Overlay::alone(const Rect& area) const {
  Raster clear(area, colours_, true);
  std::fill_n(clear.at(0, area.x, area.y), area.area() * clear.planes(), 0.0F);
  lay_on(clear);
  return clear;
}

}  // namespace correlate::retouch
