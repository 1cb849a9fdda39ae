# Times the calls that benchmarks/bindings/README.md describes.

using Strewn

function step_call(file::Archive)
    table, offsets, slopes = requires_grad!(file["table"]), file["offsets"] .+ 1, file["gradient"]
    release!(file)  # or a step would keep the old rows for it
    optimizer = Adagrad(table; learning_rate=0.01)
    function step(ids::Vector{Int32})
        bags = embedding_bag(table, ids, offsets)
        backward!(bags, slopes)
        step!(optimizer)
        return bags
    end
    return step
end

function scatter_add_loop(values::Matrix{Float32}, ids::Vector{Int32}, rows::Int)
    sums = zeros(Float32, size(values, 1), rows)
    checkbounds(sums, :, ids)
    @inbounds for column in eachindex(ids), feature in axes(values, 1)
        sums[feature, ids[column]] += values[feature, column]
    end
    return sums
end

function gather_read(table::Tensor, ids::Vector{Int32})
    return scope(() -> Matrix{Float32}(take(table, ids)))
end

"The function of a set of ids that has this name."
function prepare(name::AbstractString, file::Archive)
    name == "step" && return step_call(file)
    table, values = file["table"], file["values"]
    own_table, own_values, rows = Matrix{Float32}(table), Matrix{Float32}(values), size(table, 2)
    return Dict(
        "gather" => ids -> take(table, ids),
        "gather_read" => ids -> gather_read(table, ids),
        "gather_own" => ids -> own_table[:, ids],
        "scatter_add" => ids -> unsorted_segment_reduce(values, ids, rows),
        "scatter_add_own" => ids -> scatter_add_loop(own_values, ids, rows),
    )[name]
end

discard(result::Tensor) = release!(result)
discard(result::Array) = Base.donotdelete(result)

set_for(sets::Vector{Vector{Int32}}, number::Int) = sets[number % length(sets) + 1]

function time_calls(call::F, sets::Vector{Vector{Int32}}, first::Int, count::Int) where {F}
    return @elapsed for number in first:(first + count - 1)
        discard(call(set_for(sets, number)))
    end
end

function main(arguments::Vector{String})
    file = Strewn.load(only(arguments))
    sets = [ids .+ Int32(1) for ids in eachcol(Matrix{Int32}(file["ids"]))]
    calls = Dict{String,Function}()
    for line in eachline()
        request, name, words... = split(line)
        call, numbers = get!(() -> prepare(name, file), calls, name), parse.(Int, words)
        if request == "check"
            println(sum(abs2, Array{Float64}(call(set_for(sets, only(numbers))))))
        else
            println(time_calls(call, sets, numbers...))
        end
        flush(stdout)
    end
    return 0
end

@main
