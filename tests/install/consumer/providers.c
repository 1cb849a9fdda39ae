/* Prints the library's version, then one matrix product from each provider that it finds. */
#include <stdio.h>
#include <strewn/strewn.h>

int main(void) {
  const int64_t shape[] = {2, 2};
  const float values[] = {1, 2, 3, 4};
  const char* name;
  stw_context* context;
  stw_tensor *matrix, *product;
  float got[4];
  puts(stw_version());
  if (stw_context_create(&context) ||
      stw_tensor_create(context, STW_F32, shape, 2, values, &matrix))
    return 1;
  for (int64_t index = 0; (name = stw_backend_name(index)); ++index) {
    if (stw_context_set_provider(context, name) || stw_matmul(context, matrix, matrix, &product))
      return 1;
    printf("%s", stw_context_last_provider(context));
    if (stw_tensor_read(context, product, STW_F32, got, 4)) return 1;
    printf(" %g %g %g %g\n", got[0], got[1], got[2], got[3]);
    stw_tensor_release(product);
  }
  stw_tensor_release(matrix);
  stw_context_release(context);
  return 0;
}
