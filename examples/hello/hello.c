/* Trains a table of a million rows, in which a row holds the scores of three classes. */
#include <stdio.h>
#include <stdlib.h>
#include <strewn/strewn.h>
#include <string.h>

static void check(const stw_context* context, stw_status status) {
  if (status == STW_OK) return;
  fprintf(stderr, "%s\n", stw_error_message(context));
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  const int64_t table_shape[] = {1000000, 3}, batch = 4;
  const int32_t id_values[] = {7, 42, 999999, 7}, label_values[] = {0, 1, 2, 0};
  stw_context* context = NULL;
  stw_tensor *table, *ids, *labels, *rows, *loss;
  stw_optimizer* optimizer;
  stw_optimizer_options options;
  float value = 0;

  if (argc > 1 && (argc != 3 || strcmp(argv[1], "--device") != 0)) {
    fputs("usage: hello [--device NAME]\n", stderr);
    return EXIT_FAILURE;
  }
  if (stw_context_create(&context) != STW_OK) return EXIT_FAILURE;
  check(context, stw_context_set_device(context, argc > 1 ? argv[2] : "cpu", NULL));
  check(context, stw_full(context, STW_F32, table_shape, 2, 0, &table));
  check(context, stw_tensor_set_requires_grad(context, table, 1));
  check(context, stw_tensor_create(context, STW_I32, &batch, 1, id_values, &ids));
  check(context, stw_tensor_create(context, STW_I32, &batch, 1, label_values, &labels));
  stw_optimizer_options_init(&options, sizeof options, STW_ADAGRAD);
  options.learning_rate = 1;
  check(context, stw_optimizer_create(context, &table, 1, &options, &optimizer));

  for (int step = 0; step < 100; ++step) { /* each step costs three rows, not a million */
    check(context, stw_embedding(context, table, ids, NULL, &rows));
    check(context, stw_cross_entropy(context, rows, labels, NULL, NULL, &loss));
    check(context, stw_backward(context, loss, NULL));
    check(context, stw_optimizer_step(context, optimizer));
    if (step == 99) check(context, stw_tensor_read(context, loss, STW_F32, &value, 1));
    stw_tensor_release(loss);
    stw_tensor_release(rows);
  }
  printf("%.4f loss after 100 steps\n", value);

  stw_optimizer_release(optimizer);
  stw_tensor_release(labels);
  stw_tensor_release(ids);
  stw_tensor_release(table);
  stw_context_release(context);
  return EXIT_SUCCESS;
}
