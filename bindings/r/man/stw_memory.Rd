\name{stw_memory}
\alias{stw_version}
\alias{stw_num_threads}
\alias{stw_set_num_threads}
\alias{stw_memory}
\alias{stw_memory_reset_peak}
\alias{stw_memory_limit}
\alias{stw_set_memory_limit}
\alias{stw_memory_trim}
\alias{stw_simd_targets}
\alias{stw_simd_target}
\alias{stw_set_simd_target}
\alias{stw_backends}
\alias{stw_backend_load}
\alias{stw_backend_register}
\title{Threads, memory and backends}
\description{
What the whole process shares. Results do not depend on the number of threads.
}
\usage{
stw_version()
stw_num_threads()
stw_set_num_threads(count)
stw_memory()
stw_memory_reset_peak()
stw_memory_limit()
stw_set_memory_limit(bytes)
stw_memory_trim()
stw_simd_targets()
stw_simd_target()
stw_set_simd_target(name)
stw_backends()
stw_backend_load(path)
stw_backend_register(backend)
}
\arguments{
\item{count}{the most threads to use. 0 follows the CPUs that the process may use.}
\item{bytes}{the most that may be live and cached, or \code{Inf}.}
\item{name}{one of \code{stw_simd_targets()}, or \code{NULL} for the best.}
\item{path}{the absolute path of a backend's module.}
\item{backend}{an external pointer with the tag \code{stw_backend}.}
}
\value{
\code{stw_memory} gives the counters of host memory by name, and \code{stw_memory_trim} returns the
cached part to the system. \code{stw_version} is that of the native library. A setter gives the
setting as it was, invisibly.
}
\examples{
stw_memory()
}
