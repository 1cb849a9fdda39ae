# The library words its failures in C's terms. Here they become Julia's: sizes and subscripts are
# reversed, axes are dimensions, and types have their Julia names.

# What the wording of one failure depends on.
Base.@kwdef struct Failure
    operator::String
    status::Symbol
    argument::String
    base::Int # of the positions in the message
    coordinates::Int # how many were reversed for the call, or else 0
end

const WORDS = Dict(
    "f32" => "Float32", "f64" => "Float64", "f16" => "Float16", "bf16" => "BFloat16",
    "i8" => "Int8", "u8" => "UInt8", "i32" => "Int32", "u32" => "UInt32", "i64" => "Int64",
    "bool" => "Bool", "shape" => "size", "shapes" => "sizes", "axis" => "dimension",
    "axes" => "dimensions", "row" => "column", "rows" => "columns",
)
const ARGUMENTS = Dict("axis" => "dims", "axes" => "dims", "shape" => "size", "dtype" => "T")
const SWAPPED_OPERANDS = Dict("a" => "b", "b" => "a")
# Arrays of the C call, whose entries the library numbers from 0 at any base.
const LISTS = ("tables", "inputs", "parameters", "sizes")

entries_of(list::AbstractString) = reverse!(split(list[2:(end - 1)], ", "; keepempty=false))
as_tuple(entries::Vector) = "($(join(entries, ", "))$(length(entries) == 1 ? "," : ""))"
size_text(list::AbstractString) = as_tuple(replace(entries_of(list), "-1" => ":", "any" => ":"))

function dimension_of(list::AbstractString, axis::AbstractString)
    return length(entries_of(list)) - parse(Int, axis)
end

function subscript_text(failure::Failure, name::AbstractString, lists::AbstractString)
    shift = name in LISTS ? 1 : 1 - failure.base
    subscripts = map(eachmatch(r"\[.*?\]", lists)) do list
        place = parse.(Int, entries_of(list.match)) .+ shift
        failure.coordinates > 0 && (place[1] = failure.coordinates + 1 - place[1])
        "[$(join(place, ", "))]"
    end
    return name * join(subscripts)
end

function range_text(failure::Failure, whole::AbstractString, low, high)
    counts = failure.status == :index || failure.argument == "padding_index"
    return counts ? "$low:$(parse(Int, high) - 1)" : whole
end

function word_text(failure::Failure, word::AbstractString)
    failure.operator == "matmul" && haskey(SWAPPED_OPERANDS, word) && return SWAPPED_OPERANDS[word]
    # Key maps and optimizers number a table's rows, whichever way it lies.
    startswith(word, "row") && !(failure.status in (:shape, :argument)) && return word
    # So do the ready-made models number the rows of their data.
    startswith(word, "row") && occursin(r"^(fit|text_classifier|recommender)_", failure.operator) &&
        return word
    startswith(word, "row") && occursin(r"key_map|_rows$", failure.operator) &&
        failure.operator != "quantize_rows" && return word
    return get(WORDS, word, word)
end

const LIST = raw"(\[[^\]]*\])"

# Each takes the failure, the text that matched, and its groups. Of two that start at one place, the
# earlier one wins.
const RULES = Pair{Regex,Function}[
    r"\".*\""s => (_, quoted) -> quoted, # the user's text, which may hold quotes itself
    Regex("shapes $LIST and $LIST cannot be multiplied") =>
        (_, _, a, b) -> "sizes $(size_text(b)) and $(size_text(a)) cannot be multiplied",
    Regex("shapes $LIST and $LIST") => (_, _, a, b) -> "sizes $(size_text(a)) and $(size_text(b))",
    Regex("axis (\\d+) of shape $LIST") => (_, _, number, list) ->
        "dimension $(dimension_of(list, number)) of size $(size_text(list))",
    Regex("shape $LIST has size (\\d+) along axis (\\d+)") => (_, _, list, extent, number) ->
        "size $(size_text(list)) has extent $extent along dimension $(dimension_of(list, number))",
    r"(parameter|group) (\d+)" =>
        (failure, _, word, number) -> "$word $(parse(Int, number) + 1 - failure.base)",
    r"to -1 or to an operator" => (_, _) -> "to `:` or to an operator",
    r"axis -(\d+) is outside \[-?\d+, (\d+)\)" =>
        (_, _, dim, count) -> "dims is $dim, outside 1:$count",
    Regex("axes $LIST") => (_, _, list) -> "dims $(as_tuple(lstrip.(entries_of(list), '-')))",
    Regex("(shape|strides|must have|broadcast to|graph takes) $LIST") =>
        (failure, _, word, list) -> "$(word_text(failure, word)) $(size_text(list))",
    r"(\w+)((?:\[\d[\d, ]*\])+)" =>
        (failure, _, name, lists) -> subscript_text(failure, name, lists),
    r"\[(-?\d+), (-?\d+)\)" => range_text,
    r"\w+" => word_text,
]

function reworded(failure::Failure, message::String)
    failure.status in (:io, :format, :backend) && return message # about a file, or full of paths
    rules = map(RULES) do (pattern, rewrite)
        pattern => found -> rewrite(failure, found, match(pattern, found).captures...)
    end
    return replace(message, rules...)
end

coordinate_count(::Any) = 0
coordinate_count((; indices)::Coordinates) = ndims(indices) == 0 ? 0 : size(indices, 1)

"The index base that an argument imposes on the indices of its call, as a graph does."
own_base(::Any) = nothing

@noinline function fail(context::Context, @nospecialize(arguments::Tuple))
    at = context.pointer
    operator = unsafe_string(Raw.stw_error_function(at))
    status = STATUSES[Raw.stw_error_status(at)]
    argument = unsafe_string(Raw.stw_error_argument(at))
    message = unsafe_string(Raw.stw_error_message(at))
    value, limit = Raw.stw_error_value(at), Raw.stw_error_limit(at)
    position = Raw.stw_error_position(at)

    base, coordinates = Raw.stw_context_index_base(at), 0
    for given in Any[getfield(arguments, index) for index in 1:nfields(arguments)]
        status == :autograd || (base = something(own_base(given)::Maybe{Int}, base))
        coordinates += coordinate_count(given)::Int
    end
    status == :autograd && position >= 0 && (value += 1 - base) # the group of a refused step
    position = position < 0 ? 0 : position + 1 - base
    coordinates > 0 && position > 0 && (position += coordinates + 1 - 2mod1(position, coordinates))

    failure = Failure(; operator, status, argument, base, coordinates)
    cause = reworded(failure, String(chopprefix(message, "$operator: ")))
    name = replace(operator, r"_(into|inplace)$" => "!")
    argument = get(operator == "matmul" ? SWAPPED_OPERANDS : ARGUMENTS, argument, argument)
    throw(StrewnError(status, "$name: $cause", argument, value, position, limit))
end
