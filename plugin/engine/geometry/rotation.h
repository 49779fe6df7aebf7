#pragma once

#include <array>
#include <cmath>

namespace correlate {

// A direction of any length: x to the right, y down and z ahead.
struct Ray {
  double x = 0, y = 0, z = 0;

  [[nodiscard]] double length() const { return std::sqrt(x * x + y * y + z * z); }
  [[nodiscard]] Ray times(double factor) const { return {factor * x, factor * y, factor * z}; }
  [[nodiscard]] Ray unit() const { return times(1 / length()); }
};

inline double inner(const Ray& a, const Ray& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
inline Ray cross(const Ray& a, const Ray& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double angle_between(const Ray& a, const Ray& b) {
  return std::atan2(cross(a, b).length(), inner(a, b));
}

// In degrees: a camera turns to the right, then looks up, and then turns clockwise about its own axis.
struct Angles {
  double yaw = 0, pitch = 0, roll = 0;
  bool operator==(const Angles&) const = default;
};

// Takes a camera's rays to the world's.
class Rotation {
 public:
  Rotation() = default;
  // The camera's axes in the world.
  Rotation(const Ray& right, const Ray& down, const Ray& ahead) : axes_{right, down, ahead} {}
  static Rotation of(const Angles& angles);
  // By as many radians as `axis` is long.
  static Rotation about(const Ray& axis);
  // The least that takes one direction to the other.
  static Rotation taking(const Ray& from, const Ray& to);

  Ray operator()(const Ray& ray) const {
    const auto& [a, b, c] = axes_;
    return {a.x * ray.x + b.x * ray.y + c.x * ray.z, a.y * ray.x + b.y * ray.y + c.y * ray.z,
            a.z * ray.x + b.z * ray.y + c.z * ray.z};
  }
  [[nodiscard]] Ray undo(const Ray& ray) const {
    return {inner(right(), ray), inner(down(), ray), inner(ahead(), ray)};
  }
  [[nodiscard]] Rotation inverse() const { return {undo({1, 0, 0}), undo({0, 1, 0}), undo({0, 0, 1})}; }
  [[nodiscard]] Rotation after(const Rotation& first) const {
    return {(*this)(first.right()), (*this)(first.down()), (*this)(first.ahead())};
  }

  [[nodiscard]] const Ray& right() const { return axes_[0]; }
  [[nodiscard]] const Ray& down() const { return axes_[1]; }
  [[nodiscard]] const Ray& ahead() const { return axes_[2]; }
  [[nodiscard]] Angles angles() const;

 private:
  std::array<Ray, 3> axes_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
};

}  // namespace correlate
