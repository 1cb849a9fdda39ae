# Julia's collector cannot see the library's memory, so it is run when that has grown.

# A quick collection takes a few milliseconds, which is little beside writing this much.
const LEAST_GROWTH = 64 << 20

# The live bytes beyond which each kind of collection is due.
mutable struct Thresholds
    @atomic quick::Int
    @atomic full::Int
end

const THRESHOLDS = Thresholds(LEAST_GROWTH, LEAST_GROWTH)

live_bytes() = Raw.stw_memory_count(Raw.STW_LIVE_BYTES)

# Finalizers wait while their thread holds a lock, so this must come before taking one.
collect_if_due() = live_bytes() > (@atomic THRESHOLDS.quick) ? collect_garbage() : nothing

@noinline function collect_garbage()
    GC.gc(false)
    needs_full = live_bytes() > @atomic THRESHOLDS.full
    needs_full && GC.gc(true)
    live = live_bytes()
    full = 2live + LEAST_GROWTH
    @atomic THRESHOLDS.full = needs_full ? full : min(full, @atomic THRESHOLDS.full)
    @atomic THRESHOLDS.quick = live + max(live ÷ 8, LEAST_GROWTH)
    return nothing
end
