#include "align/frame.h"

#include "image/filters.h"

namespace correlate::align {
namespace {

bool is_large(const Raster& raster) {
  return raster.bounds().area() > small_area;
}

}  // namespace

void Frame::load() {
  levels_.clear();
  levels_.push_back(read_());
  while (levels_.back().bounds().area() > 64) levels_.push_back(halved(levels_.back()));
  if (!facts_) facts_ = {levels_[0].bounds(), levels_[0].count()};
}

const Frame::Facts& Frame::facts() {
  if (!facts_) load();
  return *facts_;
}

Raster Frame::level(int level) {
  if (levels_.empty() || (level < std::ssize(levels_) && levels_[level].planes() == 0)) load();
  while (level >= std::ssize(levels_)) levels_.push_back(halved(levels_.back()));
  return levels_[level];
}

Detail Frame::detail(int level) {
  if (const auto known = details_.find(level); known != details_.end()) return known->second;
  const Detail made(detail_of(this->level(level)));
  if (!is_large(made.raster)) details_.emplace(level, made);
  return made;
}

const std::vector<Star>& Frame::stars(int level) {
  if (!stars_.contains(level)) stars_[level] = stars_of(this->level(level));
  return stars_[level];
}

std::size_t Frame::large_bytes() const {
  std::size_t bytes = 0;
  for (const Raster& raster : levels_) bytes += is_large(raster) ? raster.bytes() : 0;
  return bytes;
}

void Frame::release_large() {
  for (Raster& raster : levels_)
    if (is_large(raster)) raster = {};
}

void Frame::release_all() {
  levels_.clear();
  details_.clear();
}

}  // namespace correlate::align
