#include "geometry/warp.h"

#include <utility>

namespace correlate {
namespace {

// The cosine of the largest angle from a camera's axis at which rays are followed back. Opposite the axis,
// neighbours would land on opposite sides of the picture, and what is interpolated between them within it.
constexpr double least_cosine = -0.5;

// The pixels that the outline of `rect` is mapped to, at points that are at most `stride` apart.
Rect outline_bounds(const Rect& rect, int stride, const Mapping& mapping) {
  Rect bounds;
  const auto corners = corners_of(rect);
  const int steps = std::max(rect.width, rect.height) / stride + 1;
  for (int side = 0; side < 4; ++side) {
    for (int step = 0; step < steps; ++step) {
      const Point pixel =
          pixel_at(mapping(corners[side] + (corners[(side + 1) % 4] - corners[side]) * (1.0 * step / steps)));
      bounds = enclosure(bounds, {pixel.x, pixel.y, 1, 1});
    }
  }
  return bounds;
}

}  // namespace

Warp::Warp(const Transform& homography, std::shared_ptr<const DisplacementField> field,
           const Transform& from_field)
    : homography_(homography),
      inverse_(homography.inverse()),
      field_(std::move(field)),
      from_field_(from_field),
      to_field_(from_field.inverse()) {}

Spot Warp::in_destination(Spot point, Spot step) const {
  // The ratio of depths makes a homography's derivative exact for a step of any length.
  return from_field_.step_at(point, step) *
         (from_field_.depth_at(point) / from_field_.depth_at(point + step));
}

Spot Warp::flat_forward(Spot source) const {
  if (!field_) return homography_(source);
  const Spot unbent = to_field_(homography_(source));
  Spot point = unbent;
  // The field is a contraction, so this converges.
  for (double step = 1; step > 1e-8;) {
    const Spot last = std::exchange(point, unbent - (*field_)(point));
    step = std::norm(last - point);
  }
  return from_field_(point);
}

Spot Warp::flat_backward(Spot destination) const {
  if (field_) {
    const Spot point = to_field_(destination);
    destination += in_destination(point, (*field_)(point));
  }
  return inverse_.depth_at(destination) > 0 ? inverse_(destination) : Spot(NAN, NAN);
}

Warp Warp::projected(const Camera& camera, const Surface& surface) const {
  const auto onto = [&](Spot point) { return surface.point_of(camera.ray_of(point)); };
  const Spot axis = camera.lens.centre, middle = onto(axis);
  // One of the two steps may cross to the surface's other end.
  const Spot step = std::min(onto(axis + 1.0) - middle, middle - onto(axis - 1.0),
                             [](Spot a, Spot b) { return std::norm(a) < std::norm(b); });
  Warp result = *this;
  result.view_ = std::make_shared<View>(View{
      camera, surface, {}, {}, Transform::taking(axis, middle, step == 0.0 ? 1 : step).after(homography_)});
  return result;
}

Spot Warp::forward(Spot source) const {
  const Spot point = flat_forward(source);
  return view_ ? view_->from_surface(view_->surface.point_of(view_->camera.ray_of(point))) : point;
}

Spot Warp::backward(Spot destination) const {
  if (!view_) return flat_backward(destination);
  const Ray ray = view_->camera.rotation.undo(view_->surface.ray_of(view_->to_surface(destination)));
  return ray.z > least_cosine * ray.length() ? flat_backward(view_->camera.lens.point_of(ray))
                                             : Spot(NAN, NAN);
}

Rect Warp::bounds_on_surface(const View& view, const Rect& rect) const {
  const Rect& all = view.surface.bounds();
  std::optional<Spot> last;
  bool crosses_ends = false;
  Rect bounds = outline_bounds(rect, 8, [&](Spot source) {
    const Spot point = view.surface.point_of(view.camera.ray_of(flat_forward(source)));
    crosses_ends |= view.surface.wraps() && 2 * std::abs((last.value_or(point) - point).real()) > all.width;
    return last.emplace(point);
  });
  if (crosses_ends) bounds = {all.x, bounds.y, all.width, bounds.height};
  for (const auto& [ray, part] : view.surface.poles())
    if (const Spot own = flat_backward(view.camera.point_of(ray));
        std::norm(own) < 1e18 && rect.contains({pixel_at(own).x, pixel_at(own).y, 1, 1}))
      bounds = enclosure(bounds, part);
  return bounds;
}

Rect Warp::bounds_of(const Rect& rect) const {
  if (view_) return view_->from_surface.bounds_of(bounds_on_surface(*view_, rect));
  return field_ ? outline_bounds(rect, 4, std::bind_front(&Warp::forward, this))
                : homography_.bounds_of(rect);
}

double Warp::deviation() const {
  // A spline stays within the hull of its control points.
  double farthest = 0;
  for (int i = 0; field_ && i < std::ssize(field_->points); ++i)
    farthest = std::max(farthest, std::norm(in_destination(field_->place_of(i), field_->points[i])));
  return std::sqrt(farthest) * (view_ ? view_->nearest.scale() / homography_.scale() : 1);
}

std::optional<Transform> Warp::snapped(const Rect& rect, double tolerance) const {
  return is_homography() ? homography_.snapped(rect, tolerance) : std::nullopt;
}

std::optional<Point> Warp::whole_pixel_shift() const {
  const Spot shift = homography_.shift();
  if (!is_homography() || !homography_.is_shift() || shift != rounded(shift)) return std::nullopt;
  return pixel_at(shift);
}

// Nine numbers for the matrix from the field's coordinates to the destination's; the field's origin, spacing,
// columns and rows; and x and y of each control point.
std::vector<double> Warp::correction() const {
  if (!field_) return {};
  std::vector<double> numbers(from_field_.matrix().begin(), from_field_.matrix().end());
  numbers.insert(numbers.end(), {field_->origin().real(), field_->origin().imag(), field_->spacing(),
                                 1.0 * field_->grid().width, 1.0 * field_->grid().height});
  for (const Spot point : field_->points) numbers.insert(numbers.end(), {point.real(), point.imag()});
  return numbers;
}

std::optional<Warp> Warp::corrected(const Transform& homography, std::span<const double> correction) {
  constexpr std::size_t before_points = 14;
  if (correction.size() < before_points) return std::nullopt;
  const double spacing = correction[11], columns = correction[12], rows = correction[13];
  const std::span points = correction.subspan(before_points);
  if (spacing < 1 || std::min(columns, rows) < 3 || columns != std::floor(columns) ||
      rows != std::floor(rows) || 2 * columns * rows != static_cast<double>(points.size()))
    return std::nullopt;
  const auto field = std::make_shared<DisplacementField>(
      Spot(correction[9], correction[10]), spacing, Size{static_cast<int>(columns), static_cast<int>(rows)});
  for (std::size_t i = 0; i < field->points.size(); ++i)
    field->points[i] = {points[2 * i], points[2 * i + 1]};
  Transform::Matrix from_field;
  std::copy_n(correction.begin(), from_field.size(), from_field.begin());
  const Warp warp(homography, field, Transform(from_field));
  const bool sound = !field->may_fold() && warp.deviation() < spacing * (columns + rows) *
                                                                  warp.from_field_.scale_at(field->origin());
  return sound ? std::optional(warp) : std::nullopt;
}

Warp Warp::after(const Transform& first) const {
  Warp result(homography_.after(first), field_, from_field_);
  if (view_) {
    View view = *view_;
    view.nearest = view.nearest.after(first);
    result.view_ = std::make_shared<View>(view);
  }
  return result;
}

Warp Warp::before(const Transform& last) const {
  if (!view_) return {last.after(homography_), field_, last.after(from_field_)};
  const Transform from_surface = last.after(view_->from_surface);
  Warp result = *this;
  result.view_ = std::make_shared<View>(
      View{view_->camera, view_->surface, from_surface, from_surface.inverse(), last.after(view_->nearest)});
  return result;
}

Warp Warp::moved(Spot from, Spot to) const {
  return before(Transform::translation(to)).after(Transform::translation(-from));
}

Warp Warp::between_levels(int from, int to) const {
  return before(Transform::scaling(std::ldexp(1.0, -to))).after(Transform::scaling(std::ldexp(1.0, from)));
}

std::optional<Transform> linearized(const Mapping& mapping, const Rect& area) {
  // The four points of Gaussian quadrature: a mean over them is close to the mean over the area.
  const Spot centre = centre_of(area), half = Spot(area.width, area.height) / std::sqrt(12.0);
  const Spot a = mapping(centre - half), b = mapping(centre + std::conj(half)), c = mapping(centre + half),
             d = mapping(centre - std::conj(half));
  const Spot mean = (a + b + c + d) / 4.0;
  if (!std::isfinite(std::norm(mean))) return std::nullopt;
  return Transform::affine((b - a + c - d) / (4 * half.real()), (d - a + c - b) / (4 * half.imag()), mean)
      .after(Transform::translation(-centre));
}

}  // namespace correlate
