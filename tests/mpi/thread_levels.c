/* Initialises MPI at the level given as a number, and prints what a call from another thread gives,
 * and then one that starts while a call of another job is in progress. It runs on one rank. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strewn/mpi.h>

static stw_mpi_job *first_job, *second_job;
static int interrupts;

static void* broadcast(void* job) {
  stw_context* context = NULL;
  stw_tensor *data = NULL, *out = NULL;
  if (stw_context_create(&context) || stw_full(context, STW_F32, NULL, 0, 1, &data)) abort();
  puts(stw_mpi_broadcast(context, job, data, 0, &out) ? stw_error_message(context) : "ok");
  stw_tensor_release(out);
  stw_tensor_release(data);
  stw_context_release(context);
  return NULL;
}

static void broadcast_on_another_thread(stw_mpi_job* job) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, broadcast, job) || pthread_join(thread, NULL)) abort();
}

/* MPI's profiling interface lets this run in the middle of a call. */
int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  if (interrupts) {
    interrupts = 0;
    broadcast_on_another_thread(second_job);
  }
  return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int main(int argc, char** argv) {
  const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                        MPI_THREAD_MULTIPLE};
  int provided = 0;
  stw_context* context = NULL;
  MPI_Init_thread(&argc, &argv, levels[argv[1][0] - '0'], &provided);
  if (stw_context_create(&context) || stw_mpi_job_create(context, &first_job) ||
      stw_mpi_job_create(context, &second_job)) {
    return 1;
  }
  broadcast_on_another_thread(first_job);
  interrupts = 1;
  broadcast(first_job);
  stw_mpi_job_release(first_job);
  stw_mpi_job_release(second_job);
  stw_context_release(context);
  return MPI_Finalize();
}
