# The operators whose arguments or results change when dimensions are reversed.

"""
    matmul(a, b)

`a * b` for `a` `(m, k, ...)` and `b` `(k, n, ...)`, in one floating-point type. Trailing dimensions
broadcast, and a vector stands for a row on the left or a column on the right.
"""
matmul(a::TensorLike, b::TensorLike) = produce(Raw.stw_matmul, Operand(b, :b), Operand(a, :a))

"""
    nonzero(data)

The coordinates of the elements that are not zero, as Int64 `(ndims(data), count)` in the order of
`findall`, ready for `gather_nd`. Waits for the device.
"""
function nonzero(data::TensorLike)
    reversed = produce(Raw.stw_nonzero, Operand(data, :data))
    coordinates = produce(Raw.stw_slice, reverse_coordinates(reversed)...)
    release!(reversed)
    return coordinates
end

"""
    slice(data, range; dims=ndims(data))

A view of the places in `range` along `dims`, which must all exist.
"""
function slice(data::TensorLike, range::AbstractRange{<:Integer}; dims::Integer=ndims(data))
    along = axis(dims)
    if !checkindex(Bool, axes(data, dims), range)
        refuse(:index, :range, "is $range, outside 1:$(size(data, dims)) for dimension $dims")
    end
    beyond = last(range) + Base.sign(step(range))
    start, stop = isempty(range) ? (0, 0) : (first(range) - 1, beyond - 1)
    # A negative bound would count from the end.
    stop = stop < 0 ? typemin(Int64) : Int64(stop)
    bounds = (Int64(start), stop, Int64(step(range)))
    return produce_view(Raw.stw_slice, Operand(data, :data), along, bounds...)
end
