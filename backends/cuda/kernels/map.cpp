// Every elementwise operator.

#include "cuda/kernels/formulas.hpp"
#include "cuda/kernels/layout.hpp"

namespace stw::cuda {
namespace {

struct Input {
  const void* data;
  stw_dtype dtype;
};

template <class Real, int kCount>
void map_packs(Stream& stream, const stw_map_args& args, const Layout<3>& layout) {
  Pack<Input, 3> inputs = {};
  for (int i = 0; i < args.input_count; ++i)
    inputs.elements[i] = {args.inputs[i].data, args.inputs[i].dtype};
  const Real j = cast<Real>(args.formula.j);
  const Real k = cast<Real>(args.formula.k);
  for_each(stream, layout.size() / kCount,
           [=, function = args.formula.function, out = args.out,
            dtype = args.out_dtype] __device__(int64_t pack) {
             const auto offsets = layout.offsets(pack * kCount);
             Pack<Real, kCount> values[3] = {};
             unrolled<3>([&](int i) {
               if (!inputs[i].data) return;
               const char* from = advance(inputs[i].data, inputs[i].dtype, offsets[i]);
               values[i] = layout.repeats(i)
                               ? repeated<kCount>(load<Real>(from, inputs[i].dtype)[0])
                               : load<Real, kCount>(from, inputs[i].dtype);
             });
             store(advance(out, dtype, pack * kCount), dtype,
                   Formulas<Real>::apply(function, j, k, values));
           });
}

}  // namespace

void run(Stream& stream, const stw_map_args& args) {
  constexpr int kFloats = kWidestAccess / sizeof(float);
  std::array<const int64_t*, 3> strides = {};
  for (int i = 0; i < args.input_count; ++i) strides[i] = args.inputs[i].strides;
  const Layout<3> layout(args.ndim, args.shape, strides);
  bool in_packs = compute_type(args.dtype) == STW_F32 && compute_type(args.out_dtype) == STW_F32 &&
                  address_of(args.out) % kWidestAccess == 0;
  for (int i = 0; i < args.input_count; ++i) {
    in_packs &=
        compute_type(args.inputs[i].dtype) == STW_F32 && layout.allows(kFloats, i, args.inputs[i]);
  }
  if (in_packs) return map_packs<float, kFloats>(stream, args, layout);
  with_compute_type(args.dtype,
                    [&]<class Real>(Real) { map_packs<Real, 1>(stream, args, layout); });
}

}  // namespace stw::cuda
