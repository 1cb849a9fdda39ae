"The table of the shared cases, with each of its four rows in a column."
small_table() = Float32[1 3 5 7; 2 4 6 8]

test_data(name) = joinpath(get(ENV, "STREWN_TEST_DATA", ""), name)
const MODEL2VEC = test_data("model2vec/test-model-float32")

"Texts whose words give their labels away."
function tickets()
    topics = ["card" => "cards", "refund" => "refunds", "password" => "login"]
    forms = ["my %", "help with a %", "% problem", "about the %", "a % question", "% again"]
    rows = [(replace(form, "%" => word), label) for form in forms for (word, label) in topics]
    return first.(rows), last.(rows)
end

"Users 1 to 40. The odd ones have all of the items 1 to 6 but one, and the even ones of 11 to 16."
function plays()
    rows = [(user, 10iseven(user) + item) for user in 1:40 for item in 1:6 if item != lacked(user)]
    return first.(rows), last.(rows)
end

lacked(user) = mod1(cld(user, 2), 6)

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
