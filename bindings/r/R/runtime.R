# What the whole process shares: threads, memory, instruction sets and backends.

stw_version <- function() numeric_version(.Call(C_version))

stw_num_threads <- function() .Call(C_num_threads)

stw_set_num_threads <- function(count) changed(stw_num_threads(), .Call(C_set_num_threads, count))

stw_memory <- function() {
  counters <- c("live_bytes", "peak_bytes", "cached_bytes", "live_tensors", "system_allocations")
  vapply(counters, function(counter) .Call(C_memory_count, counter), 0)
}

stw_memory_reset_peak <- function() invisible(.Call(C_memory_reset_peak))

stw_memory_limit <- function() {
  bytes <- .Call(C_memory_limit)
  if (bytes == 0) Inf else as.double(bytes)
}

stw_set_memory_limit <- function(bytes) {
  changed(stw_memory_limit(), .Call(C_memory_set_limit, if (identical(bytes, Inf)) 0 else bytes))
}

stw_memory_trim <- function() invisible(.Call(C_memory_trim))

stw_simd_targets <- function() .Call(C_simd_target_name)

stw_simd_target <- function() .Call(C_simd_target)

stw_set_simd_target <- function(name) changed(stw_simd_target(), .Call(C_set_simd_target, name))

stw_backends <- function() .Call(C_backend_name)

stw_backend_load <- function(path) invisible(.Call(C_backend_load, path))

stw_backend_register <- function(backend) invisible(.Call(C_backend_register, backend))
