/* Trains a table with Adagrad as a host that owns MPI, and prints what each rank's steps cost.
 *
 *   mpirun -np 4 trainer sharded|replicated ROWS STEPS [CHECKPOINT]
 *
 * A step has 1,024 bags of 16 ids, of which each rank takes its share. The ids come from the first
 * 20,000 rows, so that a larger table sees the same ones. A checkpoint is resumed if it is there,
 * and saved after each step. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <strewn/mpi.h>
#include <string.h>

enum { WIDTH = 64, BAGS = 1024, LENGTH = 16, NAMED_ROWS = 20000 };

static stw_context* context;
static stw_mpi_job* job;

static void check(stw_status status) {
  if (status == STW_OK) return;
  fprintf(stderr, "%s\n", stw_error_message(context));
  exit(EXIT_FAILURE);
}

/* The number after `name` in one of Linux's files about this process. */
static int64_t count_in(const char* path, const char* name) {
  char text[8192] = {0};
  FILE* file = fopen(path, "r");
  const char* found = file && fread(text, 1, sizeof text - 1, file) ? strstr(text, name) : NULL;
  if (!found) exit(EXIT_FAILURE);
  fclose(file);
  return strtoll(found + strlen(name), NULL, 10);
}

static void take_step(stw_tensor* table, stw_optimizer* optimizer, int sharded, int64_t step) {
  const int64_t shape[] = {BAGS, LENGTH};
  stw_tensor *all, *ids, *sums, *loss;
  check(stw_context_set_seed(context, step));
  check(stw_random_integers(context, STW_I32, shape, 2, 0, NAMED_ROWS, &all));
  check(stw_slice(context, all, 0, stw_mpi_rank(job), BAGS, stw_mpi_rank_count(job), &ids));
  check(sharded ? stw_mpi_embedding_bag(context, job, table, ids, NULL, NULL, STW_REDUCE_SUM, NULL,
                                        &sums)
                : stw_embedding_bag(context, table, ids, NULL, NULL, STW_REDUCE_SUM, NULL, &sums));
  check(stw_square(context, sums, &loss));
  check(stw_backward(context, loss, NULL));
  check(stw_mpi_step(context, job, optimizer, STW_REDUCE_SUM));
  stw_tensor_release(loss);
  stw_tensor_release(sums);
  stw_tensor_release(ids);
  stw_tensor_release(all);
}

static void save(const char* path, stw_tensor* table, stw_optimizer* optimizer, int64_t steps) {
  char text[32];
  stw_archive* archive;
  snprintf(text, sizeof text, "%" PRId64, steps);
  check(stw_archive_create(context, &archive));
  check(stw_archive_set_tensor(context, archive, "table", table));
  check(stw_archive_set_metadata(context, archive, "steps", text));
  check(stw_mpi_save(context, job, archive, optimizer, path));
  stw_archive_release(archive);
}

int main(int argc, char** argv) {
  if (argc < 4) return EXIT_FAILURE;
  const int sharded = strcmp(argv[1], "sharded") == 0;
  const int64_t shape[] = {strtoll(argv[2], NULL, 10), WIDTH}, steps = strtoll(argv[3], NULL, 10);
  const char* path = argv[4];
  stw_archive* resumed = NULL;
  stw_tensor* table;
  stw_optimizer* optimizer;
  stw_optimizer_options options;
  MPI_Comm reversed;
  int world_rank;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed);
  check(stw_context_create(&context));
  check(stw_mpi_job_from_communicator(context, MPI_Comm_c2f(reversed), &job));
  if (stw_mpi_rank(job) != stw_mpi_rank_count(job) - 1 - world_rank) return EXIT_FAILURE;
  const int64_t resident = count_in("/proc/self/status", "VmRSS:");

  if (path && stw_mpi_load(context, job, path, &resumed) == STW_OK) {
    check(stw_archive_tensor(context, resumed, "table", &table));
  } else {
    check(sharded ? stw_mpi_random_uniform(context, job, STW_F32, shape[0], WIDTH, -1, 1, &table)
                  : stw_random_uniform(context, STW_F32, shape, 2, -1, 1, &table));
  }
  if (sharded) check(stw_mpi_add_shard(context, job, table));
  check(stw_tensor_set_requires_grad(context, table, 1));
  stw_optimizer_options_init(&options, sizeof options, STW_ADAGRAD);
  options.initial_accumulator = 0.1;
  check(stw_optimizer_create(context, &table, 1, &options, &optimizer));
  if (resumed) check(stw_optimizer_load_state(context, optimizer, resumed, "optimizer."));
  const int64_t first = resumed ? strtoll(stw_archive_metadata(resumed, "steps"), NULL, 10) : 0;
  stw_archive_release(resumed);

  /* Over TCP, all that the process writes goes to its sockets. */
  const int64_t written = count_in("/proc/self/io", "wchar:");
  for (int64_t step = first; step < steps; ++step) {
    take_step(table, optimizer, sharded, step);
    if (path) save(path, table, optimizer, step + 1);
  }
  printf("{\"first\": %" PRId64 ", \"sent\": %" PRId64 ", \"memory\": %" PRId64 "}\n", first,
         (count_in("/proc/self/io", "wchar:") - written) / (steps > first ? steps - first : 1),
         1024 * (count_in("/proc/self/status", "VmHWM:") - resident));

  stw_optimizer_release(optimizer);
  stw_tensor_release(table);
  stw_mpi_job_release(job);
  /* MPI is the host's, so this leaves it running. */
  check(stw_mpi_finalize(context));
  stw_context_release(context);
  return MPI_Barrier(reversed) || MPI_Finalize();
}
