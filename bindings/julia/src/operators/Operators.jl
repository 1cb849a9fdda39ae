"""
Every operator under its name in C, for tensors, arrays and numbers alike. `Strewn` exports most.
The others have a spelling in Julia, such as `a .+ b` for `add`, or a name that Julia uses, such as
`sum`.
"""
module Operators

using ..Strewn: Raw, Maybe, TensorLike, Writable, List
using ..Strewn: Operand, Operands, Destination, Coordinates, reverse_coordinates, shared_length
using ..Strewn: axis, axis_list, shape, type_code, choice, options, draw_seed, refuse, release!
using ..Strewn: call, produce, produce_first, produce_named, produce_list, produce_view, readable

include("mirrored.jl")
include("all.jl")

end
