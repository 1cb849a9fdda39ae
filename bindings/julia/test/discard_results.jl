# Discards 1 MiB results, outside a scope and then inside one, and prints the peak of memory.

using Strewn

function discard_results()
    table, ids = full(Float32, (256, 16), 1), rand(1:16, 1024)
    return foreach(_ -> embedding(table, ids), 1:5000)
end

# On Linux, `Sys.maxrss` starts from the peak of the parent process.
function peak_bytes()
    Sys.islinux() || return Sys.maxrss()
    return 1024parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])
end

discard_results()
scope(discard_results)
println(peak_bytes())
