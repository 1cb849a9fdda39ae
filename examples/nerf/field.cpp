#include "field.hpp"

namespace nerf {
namespace {

using strewn::Context, strewn::Tensor;

constexpr strewn::HashGridOptions kGrid = {.levels = 8, .growth = 1.45, .level_size = 1 << 16};
constexpr int64_t kFeatures = 4;
constexpr int64_t kMatterWidth = 16;
constexpr double kGreatestLogDensity = 12;

}  // namespace

Field::Field(const Context& context)
    : table_(strewn::parameter(context,
                               strewn::hash_grid_table(context, STW_F32, 3, kFeatures, kGrid))),
      shape_(context, {kGrid.levels * kFeatures, 64, kMatterWidth}),
      paint_(context, {kMatterWidth + 3, 32, 3}) {}

std::vector<Tensor> Field::parameters() const {
  std::vector<Tensor> all = shape_.parameters;
  all.insert(all.end(), paint_.parameters.begin(), paint_.parameters.end());
  all.push_back(table_);
  return all;
}

Field::Matter Field::matter_at(const Context& context, const std::vector<Vector>& points) const {
  const Tensor features =
      shape_(context, strewn::hash_grid(context, table_, rows_of(context, points), kGrid));
  const Tensor logs =
      strewn::reshape(context, strewn::slice(context, features, 1, 0, 1, 1), {std::ssize(points)});
  return {strewn::exp(context, strewn::clip(context, logs, -HUGE_VAL, kGreatestLogDensity)),
          features};
}

std::vector<float> Field::densities_at(const Context& context,
                                       const std::vector<Vector>& points) const {
  const strewn::NoGrad no_grad(context);
  return strewn::read<float>(context, matter_at(context, points).densities);
}

Tensor Field::render(const Context& context, const Samples& samples,
                     const Tensor& background) const {
  const Matter matter = matter_at(context, samples.points);
  const Tensor seen =
      strewn::concat(context, {matter.features, rows_of(context, samples.directions)}, 1);
  const auto rays = strewn::composite_rays(
      context, matter.densities, strewn::full(context, STW_F32, {samples.count()}, kStep),
      paint_(context, seen, STW_ACTIVATION_SIGMOID),
      strewn::tensor(context, {samples.rays() + 1}, samples.offsets));
  const Tensor hidden = strewn::multiply(
      context, strewn::reshape(context, rays.opacity, {samples.rays(), 1}), background);
  return strewn::add(context, rays.out, strewn::subtract(context, background, hidden));
}

}  // namespace nerf
