# The training of a ready-made model. Rows go in a batch at a time and the work is done in pieces,
# so that interrupts, other tasks and a `progress` function get their turn in between.

const BATCH_ROWS = 1 << 16
const PIECE_SECONDS = 0.1

struct Fit
    handle::Handle
end

handle_of(fit::Fit) = fit.handle

"""
A new model of type `M`. `start` is the function that begins its fit, and the arguments.
`add(fit, id_types)` gives the fit its rows.
"""
function run_fit(add, M::Type, start::Tuple, progress)
    fit, id_types = Fit(produce_handle(Raw.stw_fit_release, start...)), IdTypes()
    try
        add(Operand(fit, :fit), id_types)
        share = 0.0
        while share < 1
            in_rows(() -> call(Raw.stw_fit_advance, Operand(fit, :fit), PIECE_SECONDS))
            share = inspect(Raw.stw_fit_progress, fit)
            isnothing(progress) || progress(share)
            yield()
        end
        return open_model(M, id_types, :finish_fit, Operand(fit, :fit))
    finally
        release!(fit)
    end
end

"Calls `add(columns...)` on each batch. An error has the row among all of them."
function add_batches(add, batches)
    rows_before = 0
    for columns in batches
        in_rows(() -> add(columns...), row -> rows_before + row)
        rows_before += length(first(columns))
        yield()
    end
    return nothing
end

"Batches of views of vectors, of which some may be `nothing`."
function column_batches(; columns...)
    count = shared_length(; columns...)
    part(column, rows) = isnothing(column) ? nothing : view(column, eachindex(column)[rows])
    parts(rows) = map(column -> part(column, rows), Tuple(values(columns)))
    return Iterators.map(parts, Iterators.partition(1:count, BATCH_ROWS))
end

"Batches of the columns `names` of an iterator of rows. Those after the first two may be absent."
function row_batches(rows, names::Tuple{Vararg{Symbol}})
    fields = (row_fields(row, number, names) for (number, row) in enumerate(rows))
    return Iterators.map(Iterators.partition(fields, BATCH_ROWS)) do batch
        ntuple(length(names)) do place
            column = map(row -> row[place], batch)
            place > 2 && all(isnothing, column) ? nothing : column
        end
    end
end

# A fourth field is more often a time than a weight, so a weight must have its name.
function row_fields(row::Union{Tuple,Pair,AbstractVector}, number::Int, names::Tuple)
    2 <= length(row) <= min(length(names), 3) || refuse_fields(number, names)
    return ntuple(place -> place <= length(row) ? row[place] : nothing, length(names))
end

function row_fields(row, number::Int, names::Tuple)
    all(name -> hasproperty(row, name), names[1:2]) || refuse_fields(number, names)
    return map(name -> hasproperty(row, name) ? getproperty(row, name) : nothing, names)
end

function refuse_fields(number::Int, names::Tuple)
    in_order = join(("($(join(names[1:last], ", ")))" for last in 2:min(length(names), 3)), " or ")
    message = "rows[$number] is not $in_order, and has no fields of those names"
    throw(StrewnError(:shape, message, "rows", 0, number, 0))
end

"Calls `f()`, and gives an error of `argument`, or of any for `nothing`, the row for its position."
function in_rows(f, row_of=identity, argument::Maybe{String}=nothing)
    try
        return f()
    catch error
        error isa StrewnError || rethrow()
        (; status, message, value, position, limit) = error
        message = replace(message, r"^fit_\w+:" => "fit:")
        if position > 0 && error.argument == something(argument, error.argument)
            position = row_of(position)
            message = replace(message, r"\[\d+\]" => "[$position]"; count=1)
        end
        rethrow(StrewnError(status, message, error.argument, value, position, limit))
    end
end

"The values of all rows end to end, and the row of each. A row is a collection, or one value."
function flattened(rows)
    values, owners = Any[], Int[]
    for (number, row) in enumerate(rows), value in (is_collection(row) ? row : (row,))
        push!(values, value)
        push!(owners, number)
    end
    return map(identity, values), owners
end

is_collection(value) = value isa Union{AbstractVector,AbstractSet,Tuple}
