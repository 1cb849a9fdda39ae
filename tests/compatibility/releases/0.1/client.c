/* A program as it was written for this release. It never changes.
 *
 *   client write FOLDER   trains a small model, and saves it in every format
 *   client read FOLDER    prints all that those files hold, and trains on from them */
#include <stdio.h>
#include <stdlib.h>
#include <strewn/strewn.h>
#include <string.h>

enum { ALGORITHMS = 5, ROWS = 64, WIDTH = 4 };

static stw_context* context;
static const char* folder;
static stw_tensor* made[1000];
static int made_count;

static void check(stw_status status) {
  if (status == STW_OK) return;
  fprintf(stderr, "%s\n", stw_error_message(context));
  exit(EXIT_FAILURE);
}

/* The result of a call, which is released at the end. */
#define CALL(function, ...) \
  (made_count++, check(function(context, __VA_ARGS__, &made[made_count - 1])), made[made_count - 1])

static const char* path(const char* name) {
  static char text[4096];
  snprintf(text, sizeof text, "%s/%s", folder, name);
  return text;
}

static stw_tensor* vector(stw_dtype dtype, int64_t count, const void* values) {
  return CALL(stw_tensor_create, dtype, &count, 1, values);
}

static stw_tensor* uniform(int64_t rows, int64_t width) {
  const int64_t shape[] = {rows, width};
  return CALL(stw_random_uniform, STW_F32, shape, 2, 0, 1);
}

static stw_tensor* user_rows(const stw_key_map* users) {
  const int64_t ids[] = {-5, 1099511627776, 12, -5};
  stw_tensor* keys = vector(STW_I64, 4, ids);
  return CALL(stw_key_map_find, users, keys, NULL);
}

static void print(const char* name, const stw_tensor* tensor) {
  double values[1024];
  const int64_t count = stw_tensor_size(tensor);
  printf("%s %s", name, stw_dtype_name(stw_tensor_dtype(tensor)));
  if (stw_tensor_quantized_bits(tensor)) {
    print(" quantised", CALL(stw_dequantize_rows, tensor));
    return;
  }
  check(stw_tensor_read(context, tensor, STW_F64, values, count));
  for (int64_t i = 0; i < count && i < 16; ++i) printf(" %.7g", values[i]);
  puts("");
}

/* Each table is a group, with an algorithm of its own. */
static stw_optimizer* optimizer_of(stw_tensor* const* tables) {
  stw_optimizer* optimizer = NULL;
  for (int i = 0; i < ALGORITHMS; ++i) {
    stw_optimizer_options options;
    stw_optimizer_options_init(&options, sizeof options, STW_SGD + i);
    options.momentum = 0.5;
    if (options.algorithm == STW_ADAMW) options.sparse_rule = STW_SPARSE_ROW_STEPS;
    check(stw_tensor_set_requires_grad(context, tables[i], 1));
    check(i ? stw_optimizer_add_group(context, optimizer, &tables[i], 1, &options)
            : stw_optimizer_create(context, &tables[i], 1, &options, &optimizer));
  }
  return optimizer;
}

static void train(stw_tensor* const* tables, stw_optimizer* optimizer, const stw_tensor* rows) {
  for (int i = 0; i < ALGORITHMS; ++i) {
    stw_tensor* picked = CALL(stw_embedding, tables[i], rows, NULL);
    check(stw_backward(context, CALL(stw_square, picked), NULL));
  }
  check(stw_optimizer_step(context, optimizer));
}

static const char* const table_names[] = {"sgd", "adagrad", "rowwise", "adam", "adamw"};

static void write_archives(const stw_key_map* users) {
  const int64_t lengths[] = {3, 6};
  stw_tensor *tables[ALGORITHMS], *letters = vector(STW_U8, 9, "catna\xc3\xafve");
  stw_archive *checkpoint, *array;
  stw_key_map* words;
  check(stw_archive_create(context, &checkpoint));
  for (int i = 0; i < ALGORITHMS; ++i) {
    tables[i] = uniform(3, WIDTH);
    check(stw_archive_set_tensor(context, checkpoint, table_names[i], tables[i]));
  }
  stw_optimizer* optimizer = optimizer_of(tables);
  for (int i = 0; i < ALGORITHMS; ++i)
    check(stw_optimizer_set_learning_rate(context, optimizer, i, 0.125));
  train(tables, optimizer, user_rows(users));
  check(stw_optimizer_save_state(context, optimizer, checkpoint, "optimizer."));
  check(stw_key_map_create(context, STW_KEYS_STRING, NULL, &words));
  check(stw_key_map_add(context, words, letters, vector(STW_I64, 2, lengths)));
  check(stw_key_map_save(context, words, checkpoint, "words."));
  check(stw_key_map_save(context, users, checkpoint, "users."));
  check(stw_archive_set_tensor(context, checkpoint, "8", CALL(stw_quantize_rows, tables[0], 8)));
  check(stw_archive_set_tensor(context, checkpoint, "4", CALL(stw_quantize_rows, tables[0], 4)));
  check(stw_archive_set_tensor(context, checkpoint, "f16", CALL(stw_cast, tables[0], STW_F16)));
  check(stw_archive_set_metadata(context, checkpoint, "epoch", "3"));
  check(stw_archive_save(context, checkpoint, path("checkpoint.npz")));
  check(stw_archive_set_tensor(context, checkpoint, "bf16", CALL(stw_cast, tables[0], STW_BF16)));
  check(stw_archive_save(context, checkpoint, path("checkpoint.safetensors")));

  check(stw_archive_create(context, &array));
  check(stw_archive_set_tensor(context, array, "table", tables[0]));
  check(stw_archive_save(context, array, path("table.npy")));
  stw_archive_release(array);
  stw_key_map_release(words);
  stw_optimizer_release(optimizer);
  stw_archive_release(checkpoint);
}

/* A bag, a lookup in a quantised table, a linear layer, and an operator with no standard form. */
static void write_graphs(const stw_key_map* users) {
  const int64_t starts[] = {0, 1};
  stw_tensor *rows = user_rows(users), *offsets = vector(STW_I64, 2, starts);
  stw_tensor *table = uniform(ROWS, WIDTH), *weight = uniform(2, WIDTH), *plain = uniform(3, WIDTH);
  stw_tensor* packed = CALL(stw_quantize_rows, plain, 8);
  stw_graph* graph;
  stw_graph_save_options external;
  check(stw_capture_begin(context));
  check(stw_capture_input(context, "rows", rows, NULL));
  check(stw_capture_parameter(context, "table", table));
  check(stw_capture_parameter(context, "packed", packed));
  stw_tensor* bags = CALL(stw_embedding_bag, table, rows, offsets, NULL, STW_REDUCE_MEAN, NULL);
  stw_tensor* scores = CALL(stw_linear, bags, weight, NULL, NULL);
  check(stw_capture_output(context, "scores", scores));
  check(stw_capture_output(context, "decoded", CALL(stw_embedding, packed, rows, NULL)));
  stw_tensor* coarse = CALL(stw_quantize_rows, bags, 4);
  check(stw_capture_output(context, "coarse", CALL(stw_dequantize_rows, coarse)));
  check(stw_capture_end(context, &graph));
  check(stw_graph_set_key_map(context, graph, "users", users));
  check(stw_graph_set_metadata(context, graph, "epoch", "3"));
  check(stw_graph_save(context, graph, path("model.onnx"), NULL));
  stw_graph_save_options_init(&external, sizeof external);
  external.most_inline_bytes = 0;
  check(stw_graph_save(context, graph, path("external.onnx"), &external));
  stw_graph_release(graph);
}

static void write_files(void) {
  const int64_t ids[] = {1099511627776, -5};
  stw_key_map* users;
  check(stw_key_map_create(context, STW_KEYS_INTEGER, NULL, &users));
  check(stw_key_map_add(context, users, vector(STW_I64, 2, ids), NULL));
  write_archives(users);
  write_graphs(users);
  stw_key_map_release(users);
}

static void resume(const stw_archive* checkpoint) {
  const int64_t lengths[] = {6, 1};
  stw_tensor *tables[ALGORITHMS], *letters = vector(STW_U8, 7, "na\xc3\xafve?");
  stw_tensor* sizes = vector(STW_I64, 2, lengths);
  stw_key_map *users, *words;
  printf("epoch %s\n", stw_archive_metadata(checkpoint, "epoch"));
  check(stw_key_map_load(context, checkpoint, "words.", &words));
  print("words", CALL(stw_key_map_find, words, letters, sizes));
  check(stw_key_map_load(context, checkpoint, "users.", &users));
  for (int i = 0; i < ALGORITHMS; ++i)
    tables[i] = CALL(stw_archive_tensor, checkpoint, table_names[i]);
  stw_optimizer* optimizer = optimizer_of(tables);
  check(stw_optimizer_load_state(context, optimizer, checkpoint, "optimizer."));
  train(tables, optimizer, user_rows(users));
  for (int i = 0; i < ALGORITHMS; ++i) print("resumed", tables[i]);
  stw_optimizer_release(optimizer);
  stw_key_map_release(users);
  stw_key_map_release(words);
}

static void read_archive(const char* file) {
  stw_archive* archive;
  const char* name;
  check(stw_archive_load(context, path(file), &archive));
  for (int64_t i = 0; (name = stw_archive_tensor_name(archive, i)); ++i) {
    if (!strchr(name, '.')) print(name, CALL(stw_archive_tensor, archive, name));
  }
  if (stw_archive_source_format(archive) != STW_FORMAT_NPY) resume(archive);
  stw_archive_release(archive);
}

static void read_graph(const char* file) {
  stw_graph* graph;
  stw_key_map* users;
  check(stw_graph_map(context, path(file), &graph));
  printf("epoch %s\n", stw_graph_metadata(graph, "epoch"));
  check(stw_graph_key_map(context, graph, "users", &users));
  stw_tensor* rows = user_rows(users);
  check(stw_graph_run(context, graph, &rows, 1, &made[made_count], 3));
  for (int i = 0; i < 3; ++i) print(stw_graph_output_name(graph, i), made[made_count++]);
  stw_key_map_release(users);
  stw_graph_release(graph);
}

static void read_files(void) {
  const int32_t outside = 2;
  stw_tensor *pair = uniform(2, 1), *index = vector(STW_I32, 1, &outside), *none;
  read_archive("checkpoint.safetensors");
  read_archive("checkpoint.npz");
  read_archive("table.npy");
  read_graph("model.onnx");
  read_graph("external.onnx");
  const stw_status status = stw_take(context, pair, index, 0, NULL, &none);
  printf("status %d in %s of %s\n", status, stw_error_argument(context),
         stw_error_function(context));
}

int main(int argc, char** argv) {
  if (argc != 3 || stw_context_create(&context) != STW_OK) return EXIT_FAILURE;
  folder = argv[2];
  strcmp(argv[1], "write") == 0 ? write_files() : read_files();
  while (made_count > 0) stw_tensor_release(made[--made_count]);
  stw_context_release(context);
  return EXIT_SUCCESS;
}
