// Prints the library's version, then one matrix product from each provider that it finds.
#include <array>
#include <exception>
#include <iostream>
#include <strewn/strewn.hpp>

int main() try {
  std::cout << stw_version() << '\n';
  const strewn::Context context;
  const auto left = strewn::tensor(context, {2, 2}, std::array<float, 4>{1, 2, 3, 4});
  const auto right = strewn::tensor(context, {2, 2}, std::array<float, 4>{5, 6, 7, 8});
  for (int64_t index = 0; const char* name = stw_backend_name(index); ++index) {
    context.set_provider(name);
    const auto product = strewn::matmul(context, left, right);
    std::cout << context.last_provider();
    for (const float value : strewn::read<float>(context, product)) std::cout << ' ' << value;
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
