/* Training on several processes: replicated parameters, and tables whose rows are dealt among the
 * ranks. Link with `pkg-config strewn-mpi`, and start with `mpirun`. See docs/distributed.md.
 *
 *   stw_mpi_job_create(context, &job);
 *   stw_mpi_random_normal(context, job, STW_F32, rows, width, 0, 0.01, &shard);
 *   stw_mpi_add_shard(context, job, shard);
 *
 * A call that takes a context and a job is *collective*: every rank makes it, in the same order. If
 * it fails on one rank, it fails on all with the same error, which names the first such rank. A job
 * serves one caller at a time, whose context is on the CPU. A call that MPI's thread level forbids
 * fails with STW_ERROR_BACKEND, on its own rank alone, since it can tell no other. */
#ifndef STREWN_MPI_H
#define STREWN_MPI_H

#include <strewn/strewn.h>

typedef struct stw_mpi_job stw_mpi_job;

/* A job of all ranks. It initialises MPI with MPI_THREAD_MULTIPLE, unless the host has
 * initialised it. Every rank calls it. */
STW_API stw_status stw_mpi_job_create(stw_context* context, stw_mpi_job** out);
/* A job on a duplicate of the host's communicator, which is given as `MPI_Comm_c2f(communicator)`.
 */
STW_API stw_status stw_mpi_job_from_communicator(stw_context* context, int64_t communicator,
                                                 stw_mpi_job** out);
STW_API void stw_mpi_job_retain(stw_mpi_job* job);
STW_API void stw_mpi_job_release(stw_mpi_job* job);

/* Finalises MPI if Strewn initialised it, and waits for the other ranks to do so. Call it after a
 * good run only, from the thread that made the first job: when a rank exits without it, `mpirun`
 * ends the others. */
STW_API stw_status stw_mpi_finalize(stw_context* context);

/* The caller's rank, from 0, and how many there are. A wrong handle gives -1 and 0. */
STW_API int64_t stw_mpi_rank(const stw_mpi_job* job);
STW_API int64_t stw_mpi_rank_count(const stw_mpi_job* job);

/* The elementwise sum, mean, min or max of each rank's `data`, which is floating-point, or i64 but
 * for a mean. It is never recorded. */
STW_API stw_status stw_mpi_all_reduce(stw_context* context, stw_mpi_job* job,
                                      const stw_tensor* data, stw_reduce reduce, stw_tensor** out);
/* A copy of the `data` of rank `root`. The others' has its shape and type. It is never recorded. */
STW_API stw_status stw_mpi_broadcast(stw_context* context, stw_mpi_job* job, const stw_tensor* data,
                                     int64_t root, stw_tensor** out);

/* A *shard* is one rank's rows of a table: rows rank, rank + count, rank + 2 count and so on. This
 * gives their number, for a table of `rows`; -1 for a wrong argument. */
STW_API int64_t stw_mpi_shard_rows(const stw_mpi_job* job, int64_t rows);

/* The caller's shard of the table [rows, width] that the operator of the same name would draw. All
 * ranks have one seed, which advances as for that operator. */
STW_API stw_status stw_mpi_random_uniform(stw_context* context, stw_mpi_job* job, stw_dtype dtype,
                                          int64_t rows, int64_t width, double low, double high,
                                          stw_tensor** out);
STW_API stw_status stw_mpi_random_normal(stw_context* context, stw_mpi_job* job, stw_dtype dtype,
                                         int64_t rows, int64_t width, double mean, double deviation,
                                         stw_tensor** out);

/* Tells the job that these floating-point tensors are the shards of one table. It holds the
 * caller's until its own release. Every other parameter is taken to be the same on all ranks. */
STW_API stw_status stw_mpi_add_shard(stw_context* context, stw_mpi_job* job, stw_tensor* shard);

/* `stw_embedding` and `stw_embedding_bag` in the whole table. Each rank has indices of its own, or
 * empty ones. The gradient reaches the shards in `stw_mpi_step`, and not before. */
STW_API stw_status stw_mpi_embedding(stw_context* context, stw_mpi_job* job,
                                     const stw_tensor* shard, const stw_tensor* indices,
                                     const stw_embedding_options* options, stw_tensor** out);
STW_API stw_status stw_mpi_embedding_bag(stw_context* context, stw_mpi_job* job,
                                         const stw_tensor* shard, const stw_tensor* indices,
                                         const stw_tensor* offsets, const stw_tensor* weights,
                                         stw_reduce reduce, const stw_bag_options* options,
                                         stw_tensor** out);

/* `stw_optimizer_step` with the sum or the mean of all ranks' pending gradients. A failure of this
 * call or of a lookup drops the pending gradients on every rank. A gradient that is not finite on
 * one rank fails it on all, and changes nothing. */
STW_API stw_status stw_mpi_step(stw_context* context, stw_mpi_job* job, stw_optimizer* optimizer,
                                stw_reduce reduce);

/* Gives up the step in progress, in place of the caller's next lookup or `stw_mpi_step`. That call
 * then fails on the other ranks, with `cause`, or for null with the context's last error. Call it
 * after any failure in a step: it sends nothing if all ranks have that error already. It gives the
 * status that they share. */
STW_API stw_status stw_mpi_cancel_step(stw_context* context, stw_mpi_job* job, const char* cause);

/* Saves a checkpoint to a file system that all ranks share, whole or not at all. Each rank writes
 * the archive's shards, and rank 0 all else. The state of `optimizer`, which may be null, goes
 * under the prefix "optimizer.". `stw_archive_load` opens `path` in one process, with whole tables.
 */
STW_API stw_status stw_mpi_save(stw_context* context, stw_mpi_job* job, const stw_archive* archive,
                                const stw_optimizer* optimizer, const char* path);
/* Loads a checkpoint from any number of ranks, with the caller's shard of each sharded tensor. */
STW_API stw_status stw_mpi_load(stw_context* context, stw_mpi_job* job, const char* path,
                                stw_archive** out);

#endif
