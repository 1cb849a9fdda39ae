#include <algorithm>
#include <numbers>
#include <optional>

#include "scene.hpp"

namespace nerf {
namespace {

constexpr int kViews = 49;
constexpr int kViewSide = 160;
constexpr float kFocalLength = 230;
constexpr float kDistance = 4;
constexpr float kPlateHeight = -0.5F;
constexpr float kPlateRadius = 1.25F;

struct Ball {
  Vector center;
  float radius;
  Vector color;
};

constexpr Ball kBalls[] = {{{0, 0.1F, 0}, 0.5F, {0.85F, 0.2F, 0.15F}},
                           {{0.75F, -0.35F, -0.2F}, 0.3F, {0.15F, 0.4F, 0.85F}},
                           {{-0.55F, -0.6F, -0.25F}, 0.25F, {0.95F, 0.75F, 0.15F}},
                           {{-0.5F, 0.75F, -0.3F}, 0.2F, {0.2F, 0.7F, 0.3F}}};

struct Hit {
  float distance;
  Vector normal, color;
};

std::optional<Hit> first_hit(const Ray& ray) {
  std::optional<Hit> nearest;
  const auto offer = [&](const Hit& hit) {
    if (hit.distance > 1e-3F && (!nearest || hit.distance < nearest->distance)) nearest = hit;
  };
  for (const Ball& ball : kBalls) {
    const Vector offset = ray.origin - ball.center;
    const float along = dot(offset, ray.direction);
    const float inside = along * along - dot(offset, offset) + ball.radius * ball.radius;
    if (inside < 0) continue;
    const float distance = -along - std::sqrt(inside);
    offer({distance, unit(offset + ray.direction * distance), ball.color});
  }
  const float distance = (kPlateHeight - ray.origin.z) / ray.direction.z;
  if (const Vector at = ray.at(distance); std::hypot(at.x, at.y) < kPlateRadius) {
    const bool dark = std::lround(std::floor(3 * at.x) + std::floor(3 * at.y)) % 2 != 0;
    offer({distance, {0, 0, 1}, dark ? Vector{0.35F, 0.35F, 0.4F} : Vector{0.85F, 0.8F, 0.7F}});
  }
  return nearest;
}

Vector shade(const Ray& ray, const Hit& hit) {
  const Vector light = unit({0.5F, -0.4F, 1});
  const bool lit = !first_hit({ray.at(hit.distance), light});
  const float diffuse = lit ? std::max(dot(hit.normal, light), 0.F) : 0;
  const float shine =
      lit ? std::pow(std::max(dot(hit.normal, unit(light - ray.direction)), 0.F), 30.F) : 0;
  return hit.color * (0.4F + 0.6F * diffuse) + Vector{1, 1, 1} * (0.25F * shine);
}

// Nine rays for each pixel smooth the edges.
examples::Pixel trace_pixel(const Camera& camera, float x, float y) {
  Vector sum{};
  float hits = 0;
  for (const float down : {1, 3, 5}) {
    for (const float across : {1, 3, 5}) {
      const Ray ray = camera.ray_through(x + across / 6, y + down / 6);
      if (const std::optional<Hit> hit = first_hit(ray)) sum = sum + shade(ray, *hit), ++hits;
    }
  }
  const Vector color = sum * (1 / std::max(hits, 1.F));
  using examples::to_byte;
  return {to_byte(color.x), to_byte(color.y), to_byte(color.z), to_byte(hits / 9)};
}

// On a spiral over the upper half of a sphere.
Camera camera_number(int number) {
  const auto turn = static_cast<float>(2 * std::numbers::pi * std::numbers::phi * number);
  const float rise = 0.15F + 0.75F * static_cast<float>(number) / kViews;
  const float reach = std::sqrt(1 - rise * rise);
  const Vector back = {reach * std::cos(turn), reach * std::sin(turn), rise};
  return {.right = {-std::sin(turn), std::cos(turn), 0},
          .up = {-rise * std::cos(turn), -rise * std::sin(turn), reach},
          .back = back,
          .position = back * kDistance + Vector{0, 0, -0.3F},
          .focal_x = kFocalLength,
          .focal_y = kFocalLength,
          .center_x = kViewSide / 2.F,
          .center_y = kViewSide / 2.F};
}

}  // namespace

Scene trace_toy_scene() {
  Scene scene;
  for (int number = 0; number < kViews; ++number) {
    View& view = scene.views.emplace_back(View{camera_number(number), {kViewSide, kViewSide, {}}});
    for (int y = 0; y < kViewSide; ++y) {
      for (int x = 0; x < kViewSide; ++x) {
        view.image.pixels.push_back(
            trace_pixel(view.camera, static_cast<float>(x), static_cast<float>(y)));
      }
    }
  }
  return scene;
}

}  // namespace nerf
