# The ready-made models' columns of numbers, and of ids: labels, users, items and features.

const Id = Union{AbstractString,Symbol,Integer}
"One id alone is a column of one."
const Ids = Union{Id,AbstractVector,AbstractSet}
const Numbers = Maybe{Union{Real,AbstractVector}}

# The library keeps ids as strings or as Int64s. A model notes where it was given one of these other
# types, and answers in it.
const ID_TYPES = Dict{String,DataType}("Symbol" => Symbol, "UInt64" => UInt64)
const IdTypes = Dict{Symbol,Maybe{DataType}} # by the name of the column

"Notes the type of the first id that each column ever had."
function note_types!(id_types::IdTypes; columns...)
    for (name, ids) in columns
        isempty(ids) || get!(id_types, name, get(ID_TYPES, string(typeof(first(ids))), nothing))
    end
    return nothing
end

"Refuses the first element that is no `T`."
function require_all(::Type{T}, values::AbstractVector, name::Symbol, wanted::String) where {T}
    eltype(values) <: T && return nothing
    for (position, value) in enumerate(values)
        value isa T || refuse_element(name, position, value, wanted)
    end
    return nothing
end

id_operands(::Nothing, ::Symbol) = (C_NULL, C_NULL)
id_operands(id::Id, name::Symbol) = id_operands([id], name)
id_operands(ids::AbstractSet, name::Symbol) = id_operands(collect(ids), name)

# Among strings an integer goes as its digits, which the library takes for the same id.
function id_operands(ids::AbstractVector, name::Symbol)
    require_all(Id, ids, name, "a string, a symbol or an integer")
    all(fits_64_bits, ids) && return Operand(Int64[integer_key(id) for id in ids], name), C_NULL
    return text_operands(eltype(ids) <: AbstractString ? ids : map(string, ids), name)
end

fits_64_bits(::Union{AbstractString,Symbol}) = false
fits_64_bits(id::Integer) = id isa UInt64 || typemin(Int64) <= id <= typemax(Int64)

number_operand(::Nothing, ::Symbol) = C_NULL
number_operand(number::Real, name::Symbol) = number_operand([number], name)

function number_operand(numbers::AbstractVector, name::Symbol)
    require_all(Real, numbers, name, "a number")
    return Operand(Float64[number for number in numbers], name)
end

"""
The ids that a call gives first, and then its other outputs, of these types. `id_type` is one of
`ID_TYPES`, or `nothing` for the library's own.
"""
function produce_ids(id_type::Maybe{DataType}, types::Tuple, f::F, arguments...) where {F}
    return scope() do
        caller, outputs = current_caller(), map(_ -> Ref(C_NULL), (:ids, :lengths, types...))
        call(caller, f, arguments, outputs)
        adopted(out) = out[] == C_NULL ? nothing : Tensor(caller, out[])
        ids, lengths, others... = map(adopted, outputs)
        stored = isnothing(lengths) ? Vector{Int64}(ids) : split_strings(ids, lengths)
        as_given(id_type, stored), map((T, other) -> Vector{T}(other), types, others)...
    end
end

as_given(::Maybe{DataType}, ids::Vector) = ids
as_given(::Type{Symbol}, ids::Vector{String}) = map(Symbol, ids)
as_given(::Type{UInt64}, ids::Vector{Int64}) = map(unsigned, ids)
