"The table of the shared cases, with each of its four rows in a column."
small_table() = Float32[1 3 5 7; 2 4 6 8]

test_data(name) = joinpath(get(ENV, "STREWN_TEST_DATA", ""), name)
const MODEL2VEC = test_data("model2vec/test-model-float32")

trainable(values) = Tensor(values; requires_grad=true)

function through_serialization(value)
    buffer = IOBuffer()
    serialize(buffer, value)
    return deserialize(seekstart(buffer))
end

"What `f()` throws, or `nothing`."
function failure(f)
    try
        f()
    catch cause
        return cause
    end
    return nothing
end

status_of(f) = failure(f).status
message_of(f) = failure(f).message

function live_tensors()
    GC.gc()
    return Strewn.memory_counters().live_tensors
end
