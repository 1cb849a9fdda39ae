/* The training step from C, which the bindings' steps are held against. README.md has the protocol.
 */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <strewn/strewn.h>
#include <time.h>

typedef struct Model {
  stw_context* context;
  stw_tensor *table, *ids, *offsets, *gradient;
  stw_optimizer* optimizer;
} Model;

static void check(const Model* model, stw_status status) {
  if (status == STW_OK) return;
  fprintf(stderr, "%s\n", stw_error_message(model->context));
  exit(EXIT_FAILURE);
}

static void load(Model* model, const char* path) {
  stw_archive* archive;
  stw_optimizer_options options;
  check(model, stw_archive_load(model->context, path, &archive));
  check(model, stw_archive_tensor(model->context, archive, "table", &model->table));
  check(model, stw_archive_tensor(model->context, archive, "ids", &model->ids));
  check(model, stw_archive_tensor(model->context, archive, "offsets", &model->offsets));
  check(model, stw_archive_tensor(model->context, archive, "gradient", &model->gradient));
  stw_archive_release(archive);
  check(model, stw_tensor_set_requires_grad(model->context, model->table, 1));
  stw_optimizer_options_init(&options, sizeof options, STW_ADAGRAD);
  options.learning_rate = 0.01;
  check(model, stw_optimizer_create(model->context, &model->table, 1, &options, &model->optimizer));
}

/* Gives the bags of call `number`. */
static stw_tensor* step(const Model* model, long number) {
  stw_context* context = model->context;
  const int64_t* shape = stw_tensor_shape(model->ids);
  const int32_t* set = (const int32_t*)stw_tensor_data(model->ids) + number % shape[0] * shape[1];
  stw_tensor *ids, *bags;
  check(model, stw_tensor_borrow(context, STW_I32, &shape[1], 1, NULL, set, NULL, &ids));
  check(model, stw_embedding_bag(context, model->table, ids, model->offsets, NULL, STW_REDUCE_SUM,
                                 NULL, &bags));
  check(model, stw_backward(context, bags, model->gradient));
  check(model, stw_optimizer_step(context, model->optimizer));
  stw_tensor_release(ids);
  return bags;
}

static double checksum(const Model* model, long number) {
  stw_tensor* bags = step(model, number);
  const float* values = stw_tensor_data(bags);
  double sum = 0;
  for (int64_t i = 0; i < stw_tensor_size(bags); ++i) sum += (double)values[i] * values[i];
  stw_tensor_release(bags);
  return sum;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds(const Model* model, long first, long count) {
  const double start = now();
  for (long number = first; number < first + count; ++number)
    stw_tensor_release(step(model, number));
  return now() - start;
}

int main(int argc, char** argv) {
  Model model;
  char line[100];
  long first, count;
  if (argc != 2 || stw_context_create(&model.context) != STW_OK) return EXIT_FAILURE;
  load(&model, argv[1]);
  while (fgets(line, sizeof line, stdin)) {
    if (sscanf(line, "check step %ld", &first) == 1) {
      printf("%.17g\n", checksum(&model, first));
    } else if (sscanf(line, "time step %ld %ld", &first, &count) == 2) {
      printf("%.9f\n", seconds(&model, first, count));
    } else {
      fprintf(stderr, "unknown request: %s", line);
      return EXIT_FAILURE;
    }
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
