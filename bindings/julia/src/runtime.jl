# What the whole process shares.

"The version of the library that was loaded."
version() = VersionNumber(unsafe_string(Raw.stw_version()))

"How many threads the library's own pool may use, whatever `Threads.nthreads()` is."
num_threads() = Raw.stw_num_threads()

"Sets [`Strewn.num_threads`](@ref), on which no result depends. 0 restores the default."
set_num_threads(count::Integer) = call(Raw.stw_set_num_threads, count)

"""
    Strewn.memory_counters()

`(; live_bytes, peak_bytes, cached_bytes, live_tensors, system_allocations)` for the library's host
memory. Shared arrays and mapped files are not counted.
"""
function memory_counters()
    return (;
        live_bytes=live_bytes(),
        peak_bytes=Raw.stw_memory_count(Raw.STW_PEAK_BYTES),
        cached_bytes=Raw.stw_memory_count(Raw.STW_CACHED_BYTES),
        live_tensors=Raw.stw_memory_count(Raw.STW_LIVE_TENSORS),
        system_allocations=Raw.stw_memory_count(Raw.STW_SYSTEM_ALLOCATIONS),
    )
end

"Starts `peak_bytes` again from what is in use now."
reset_peak_memory() = Raw.stw_memory_reset_peak()

"The cap on live and cached bytes together, or 0 for none."
memory_limit() = Raw.stw_memory_limit()

"Sets [`Strewn.memory_limit`](@ref). A call that needs more, after a garbage collection, fails."
set_memory_limit(bytes::Integer) = call(Raw.stw_memory_set_limit, bytes)

"Returns the library's cached memory to the system."
trim_memory() = Raw.stw_memory_trim()

"The instruction sets that both the library and this CPU have, best first."
simd_targets() = listed_names(Raw.stw_simd_target_name)

"The instruction set in use."
simd_target() = unsafe_string(Raw.stw_simd_target())

"Chooses one of [`Strewn.simd_targets`](@ref), or with `nothing` the best, while no operator runs."
function set_simd_target(name::Maybe{AbstractString})
    return call(Raw.stw_set_simd_target, something(name, C_NULL))
end

"The backends that are built in, loaded or beside the library."
backends() = listed_names(Raw.stw_backend_name)

"Loads a backend's module from a file."
load_backend(path::AbstractString) = call(Raw.stw_backend_load, abspath(path))

"Adds a backend by the address of its `stw_backend` struct."
register_backend(backend::Ptr) = call(Raw.stw_backend_register, Pointer(backend))
