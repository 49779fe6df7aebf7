#include "merge/tile_work.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/conversions.h"
#include "image/filters.h"
#include "resample/warp_layer.h"

namespace correlate::merge {
namespace {

// Tiles start on whole pixels of the top level, so that every tiling has the same pyramids.
constexpr int grid = 1 << top_level;

Rect on_grid(const Rect& rect) {
  const Rect cells = at_level(rect, top_level);
  return {cells.x * grid, cells.y * grid, cells.width * grid, cells.height * grid};
}

int longest_side(const Job& job, const TileWork::Needs& needs) {
  const device::Device& device = job.context.device();
  const std::size_t held = (needs.held_frames + 2) * (job.stack.pixel_bytes() + 2);
  const std::size_t pixels = std::min(needs.memory / (needs.pixel_bytes + held),
                                      device.largest_buffer / needs.largest_pixel_bytes / 2);
  // Larger ones fall out of a CPU's cache.
  const int worthwhile = device.lanes ? 1024 : 2048;
  return std::clamp((static_cast<int>(std::sqrt(pixels)) - 2 * needs.margin) / grid * grid, 2 * grid,
                    worthwhile);
}

// The pixels of a frame that resampling `area` takes.
Rect footprint(const Frame& frame, const Rect& area) {
  Rect places;
  double longest_step = 1;
  for (const Rect& cell : cut(area, {8 * grid, 8 * grid})) {
    const std::optional<Transform> back = linearized(std::bind_front(&Warp::backward, frame.warp), cell);
    if (!back) return frame.rect();
    const Rect own = back->bounds_of(cell);
    if (intersection(own.grown(std::max(own.width, own.height) / 2), frame.rect()).empty()) continue;
    places = enclosure(places, own);
    longest_step =
        std::max({longest_step, std::abs(back->step_at(0, 1)), std::abs(back->step_at(0, {0, 1}))});
  }
  if (places.empty()) return places;
  const double bend = frame.warp.deviation();
  return intersection(places.grown(static_cast<int>(std::min((16 + bend) * longest_step, 1e6))),
                      frame.rect());
}

// The kernels and the resampler know of no masks.
Excerpt with_mask_in_alpha(const Excerpt& excerpt, const Rect& needed) {
  if (!excerpt.layer.mask.data) return excerpt;
  const Layer part = excerpt.cut_to(needed).layer;
  const int colours = part.colours();
  const std::shared_ptr<std::byte> memory =
      allocate_pages(part.size.area() * (colours + 1) * sample_size(part.pixels.type));
  with_sample_type(part.pixels.type, [&]<typename Sample>(Sample) {
    const Sample* from = part.pixels.as<Sample>();
    auto* to = reinterpret_cast<Sample*>(memory.get());
    PixelRun run;
    for (int y = 0; y < part.size.height; ++y) {
      run.read(part, std::nullopt, 0, y, part.size.width);
      for (const double cover : run.covers) {
        to = std::copy_n(std::exchange(from, from + part.components), colours, to);
        *to++ = to_sample<Sample>(cover);
      }
    }
  });
  return {{part.size, colours + 1, {memory, part.pixels.type}, {}, {}}, {needed.x, needed.y}};
}

// With no end on the sides where `canvas` ends, so that its edge is repeated.
Rect open_ended(const Rect& rect, const Rect& canvas) {
  constexpr int far = 1 << 24;
  const int left = rect.x == 0 ? -far : rect.x, top = rect.y == 0 ? -far : rect.y;
  return {left, top, (rect.right() == canvas.width ? far : rect.right()) - left,
          (rect.bottom() == canvas.height ? far : rect.bottom()) - top};
}

// As merge_records.h lays them out.
std::vector<float> curves_of(const Plan& plan) {
  static_assert(tones::Response::steps == records::RESPONSE_STEPS);
  const tones::Response& response = plan.response;
  std::vector<float> tables(response.tones().begin(), response.tones().end());
  tables.insert(tables.end(), response.values().begin(), response.values().end());
  // Noise is about the same at every value, so the light's variance goes with the square of its slope.
  const auto slope_at = [&](float value) {
    constexpr float reach = 0.03F;
    const auto light = [&](float at) {
      return std::pow(response.tone_of(std::max(at, 0.0F)), plan.light_gamma);
    };
    return light(value + reach) - light(value - reach);
  };
  for (int step = 0; step <= records::RESPONSE_STEPS; ++step)
    tables.push_back(
        std::pow(slope_at(1) / slope_at(static_cast<float>(step) / records::RESPONSE_STEPS), 2.0F));
  return tables;
}

}  // namespace

TileWork::TileWork(const Job& job, const Needs& needs)
    : job_(job), margin_(needs.margin), residents_(needs.held_frames) {
  const Stack& stack = job.stack;
  for (int index = 0; index < stack.count(); ++index) bounds_.push_back(stack.bounds_of(index));
  const Rect all = intersection(on_grid(job.sinks.part.value_or(stack.canvas())), stack.canvas());
  const auto even = [longest = longest_side(job, needs)](int length) {
    return round_up(divide_up(length, divide_up(length, longest)), grid);
  };
  const Size step{even(all.width), even(all.height)};
  tiles_ = cut(all, step);
  room_ = {step.width + 2 * margin_, step.height + 2 * margin_};
  const auto make = [&](std::size_t bytes) {
    return std::pair(job.context.backend().allocate(bytes), job.context.device().allocator(bytes));
  };
  std::tie(result_, host_result_) =
      make(step.area() * std::max(stack.pixel_bytes(), job.plan.result_bytes()));
  if (job.sinks.copy) std::tie(mask_, host_mask_) = make(step.area() * sizeof(std::uint16_t));
  std::vector<float> tables = curves_of(job.plan);
  curves_ = job.context.backend().allocate(tables.size() * sizeof(float));
  upload(curves_, std::move(tables));
}

// A partner stands in beyond a frame's edges too.
bool TileWork::counts_here(int index) const {
  return job_.plan.frames[index].partner || !part_that_counts(index).empty();
}

// Aligned to the grid, so that the resampler's mesh does not depend on the tiling.
Rect TileWork::part_that_counts(int index) const {
  const Guidance& guidance = job_.plan.frames[index];
  const bool shifted = job_.stack.frames[index].warp.whole_pixel_shift().has_value();
  const Rect part = intersection(intersection(shifted ? bounds_[index] : on_grid(bounds_[index]), area_),
                                 job_.stack.canvas());
  if (part.empty() || !guidance.guide || guidance.partner || job_.sinks.copy || job_.plan.detail) return part;
  const int cell = 1 << job_.plan.level;
  const Raster near = guidance.guide->cropped(at_level(part, job_.plan.level).grown(1));
  Rect cells;
  for_each_pixel(near.bounds(), [&](Point at) {
    if (*near.at(0, at.x, at.y) > 0) cells = enclosure(cells, Rect{at.x, at.y, 1, 1}.grown(1));
  });
  return cells.empty()
             ? cells
             : intersection(
                   part, on_grid({cells.x * cell, cells.y * cell, cells.width * cell, cells.height * cell}));
}

void TileWork::for_each_tile(int turns, const std::function<void()>& work) {
  const auto enter = [&](const Rect& tile) {
    tile_ = tile;
    area_ = on_grid(tile).grown(margin_);
    in_reach_.clear();
    std::ranges::copy_if(job_.plan.order, std::back_inserter(in_reach_),
                         [&](int index) { return counts_here(index); });
    if (in_reach_.empty()) in_reach_.push_back(job_.stack.reference);
    return turns * static_cast<double>(in_reach_.size()) + 1;
  };
  all_turns_ = std::transform_reduce(tiles_.begin(), tiles_.end(), 0.0, std::plus(), enter);
  const Stack& stack = job_.stack;
  const Plan& plan = job_.plan;
  const bool in_light = plan.recipe.method == Method::mean;
  for (double end = 0; const Rect& tile : tiles_) {
    turns_done_ = std::exchange(end, end + enter(tile));
    record_ = {to_box(area_),
               to_box(tile.moved(-area_.x, -area_.y)),
               area_.width,
               static_cast<int>(stack.type),
               stack.colours,
               to_curve(in_light ? stack.encoding : stack.viewing_curve()),
               in_light ? 1 : 0,
               plan.white,
               tones::Response::first_clipped * plan.response.ceiling(),
               tones::Response::all_clipped * plan.response.ceiling(),
               plan.light_gamma};
    for (Resident& resident : residents_) resident.index = -1;
    work();
  }
}

bool TileWork::is_filled_by(int index) const {
  const Frame& frame = job_.stack.frames[index];
  const Rect wanted = intersection(area_, job_.stack.canvas());
  const std::optional<Point> offset = frame.warp.whole_pixel_shift();
  if (!offset || !bounds_[index].contains(wanted)) return false;
  const Rect own = wanted.moved(-offset->x, -offset->y);
  const Layer sample = frame.read({own.x, own.y, 1, 1}).layer;
  if (!sample.has_alpha() && !sample.mask.data && is_integer(sample.pixels.type)) return true;
  return Survey(frame.read(own).cut_to(own).layer, std::nullopt, job_.control).whole().opaque;
}

TileWork::Resident& TileWork::bring(int index, bool first) {
  const auto place = std::ranges::find(in_reach_, index) - in_reach_.begin();
  Resident& resident = residents_[std::min(place, std::ssize(residents_) - 1)];
  if (std::exchange(resident.index, index) != index) {
    fetch_pixels(index, resident);
    fetch_guidance(index, resident);
  }
  resident.record.first = first ? 1 : 0;
  return resident;
}

void TileWork::fetch_pixels(int index, Resident& into) {
  const Stack& stack = job_.stack;
  const Frame& frame = stack.frames[index];
  into.pixels.reserve(job_.context.backend(), room_.area() * stack.pixel_bytes());
  const std::optional<Point> offset = frame.warp.whole_pixel_shift();
  const Rect held = part_that_counts(index);
  const Rect needed = held.empty() ? held
                      : offset     ? held.moved(-offset->x, -offset->y)
                                   : footprint(frame, held);
  records::Excerpt& record = into.record = {{0, 0, 1, 1}, {}, stack.colours + 1, {}, {}, -1, 0, {}, 1, 0};
  if (needed.empty()) return;
  record.resident = to_box(held);
  record.counted = to_box(open_ended(held, stack.canvas()));
  const Excerpt excerpt = with_mask_in_alpha(frame.read(needed), needed);
  const Layer& layer = excerpt.layer;
  if (offset) {
    record.components = layer.components;
    const std::size_t pixel = layer.components * sample_size(stack.type);
    const device::HostMemory& memory = layer.pixels.data;
    schedule_.emplace_back(
        device::Upload{{into.pixels.buffer(), held.width * pixel, layer.size.width * pixel, held.height},
                       {memory, memory.get() + excerpt.bounds().index_of(needed.x, needed.y) * pixel}});
    return;
  }
  const bool on_pixels = frame.warp.snapped(frame.rect(), 1e-6).has_value();
  schedule_warp(job_.context, layer,
                {frame.warp.after(Transform::translation(spot_of(excerpt.origin))), held,
                 on_pixels ? Interpolation::nearest : Interpolation::lanczos, stack.encoding},
                into.pixels.buffer(), schedule_, job_.control);
}

void TileWork::fetch_guidance(int index, Resident& into) {
  const Guidance& guidance = job_.plan.frames[index];
  records::Excerpt& record = into.record;
  record.guide = fetch_field(guidance.guide, into.guide);
  record.gains = fetch_field(guidance.gains, into.gains);
  if (guidance.partner)
    record.partner = guidance.partner == job_.stack.reference ? records::BASE_VALUE : records::BASE_LAST;
  std::ranges::copy(guidance.to_reference, std::begin(record.to_reference));
  record.weight = guidance.weight;
  record.is_partner =
      index != job_.stack.reference && std::ranges::count(job_.plan.frames, index, &Guidance::partner) > 0
          ? 1
          : 0;
}

records::Field TileWork::fetch_field(const std::optional<Raster>& field, device::ReusableBuffer& into) {
  const int level = job_.plan.level;
  const Rect cells = at_level(area_, level).grown(1);
  records::Field record{level, area_.x - cells.x * (1 << level), area_.y - cells.y * (1 << level),
                        0,     static_cast<int>(cells.area()),   field ? field->channels() : 0,
                        {1}};
  // The kernels look at whole vectors.
  std::vector<float> values(cells.area() * record.channels + 16);
  auto next = values.begin();
  for (int c = 0; field && c < record.channels; ++c) {
    const float first = record.uniform[c] = field->nearest(c, cells.x, cells.y);
    for_each_pixel(cells, [&](Point at) {
      *next = field->nearest(c, at.x, at.y);
      if (*next++ != first) record.pitch = cells.width;
    });
  }
  into.reserve(job_.context.backend(), record.pitch > 0 ? values.size() * sizeof(float) : 0);
  if (record.pitch > 0) upload(into.buffer(), std::move(values));
  return record;
}

void TileWork::upload(const device::Buffer& buffer, std::vector<float> values) {
  schedule_.emplace_back(device::upload_of(buffer, std::move(values)));
}

void TileWork::advance(double turns) {
  const double from = std::exchange(turns_done_, turns_done_ + turns);
  job_.context.run(std::exchange(schedule_, {}), job_.control,
                   job_.span.part(from / all_turns_, turns_done_ / all_turns_));
  job_.control.check();
}

void TileWork::download(const device::Buffer& buffer, std::size_t pixel_bytes,
                        const std::shared_ptr<std::byte>& to) {
  const std::size_t row = tile_.width * pixel_bytes;
  schedule_.emplace_back(device::Download{{buffer, row, row, tile_.height}, to});
}

void TileWork::deliver_result() {
  download(result_, job_.plan.result_bytes(), host_result_);
  end_turn();
  job_.sinks.result(tile_, host_result_.get());
}

void TileWork::deliver_copy(const Resident& frame, bool with_mask) {
  launch(kernels::merge_copy, {tile_rows(), 3}, frame.pixels.buffer(), frame.guide.buffer(),
         frame.gains.buffer(), curves_, record_, frame.record, result_);
  download(result_, job_.stack.pixel_bytes(), host_result_);
  if (with_mask) download(mask_, sizeof(std::uint16_t), host_mask_);
  end_turn();
  job_.sinks.copy(frame.index, tile_, host_result_.get(),
                  with_mask ? reinterpret_cast<const std::uint16_t*>(host_mask_.get()) : nullptr);
}

}  // namespace correlate::merge
