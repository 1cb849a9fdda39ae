// Runs a product that OpenBLAS would get, asks for OpenBLAS by name, and runs it again.
#include <cstdio>
#include <strewn/strewn.hpp>

int main() try {
  const strewn::Context context;
  const strewn::Tensor ones = strewn::full(context, STW_F64, {256, 256}, 1);
  const auto multiply = [&] {
    const strewn::Tensor product = strewn::matmul(context, ones, ones);
    const std::string provider = context.last_provider();
    std::printf("%s %g\n", provider.c_str(), strewn::read<double>(context, product).back());
  };
  multiply();
  stw_context_set_provider(context.get(), "openblas");
  std::puts(stw_error_message(context.get()));
  multiply();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
