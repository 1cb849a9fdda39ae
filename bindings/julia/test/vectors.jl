# The cases that every binding shares, turned from C's terms into Julia's.

const CASES = joinpath(@__DIR__, "..", "..", "vectors", "cases.json")
const TYPES = Dict(
    "f32" => Float32, "f64" => Float64, "f16" => Float16, "i32" => Int32, "i64" => Int64,
)
const COUNTED_KINDS = ("indices", "index", "positions")
const KEYWORD_ARGUMENTS = ("axis", "axes", "reduce", "weights", "candidates", "excluded")

function read_cases()
    lines = filter(startswith("{\"name\""), readlines(CASES))
    as_toml(line) = "case = " * replace(rstrip(line, ','), "\":" => "\" =")
    return [TOML.parse(as_toml(line))["case"] for line in lines]
end

function case_array(tensor, kind="tensor")
    T = TYPES[tensor["dtype"]]
    values = T[value isa String ? parse(T, value) : value for value in tensor["values"]]
    kind in COUNTED_KINDS && (values .+= one(T))
    return reshape(values, reverse(tensor["shape"])...)
end

function case_value(case, entry)
    kind, value = entry["kind"], entry["value"]
    if value isa Dict
        array = case_array(value, kind)
        is_coordinates = kind == "indices" && endswith(case["operator"], "_nd")
        return Tensor(is_coordinates ? reverse(array; dims=1) : array)
    end
    kind in ("axis", "axes") && return length(case["arguments"][1]["value"]["shape"]) .- value
    return value isa String ? Symbol(value) : kind == "index" ? value + 1 : value
end

function call_case(case, given)
    names = [entry["name"] for entry in case["arguments"]]
    positional = filter(!in(KEYWORD_ARGUMENTS), names)
    case["operator"] == "matmul" && reverse!(positional)
    case["operator"] == "search" && filter!(!=("bias"), positional)
    keywords = Dict{Symbol,Any}(
        (name in ("axis", "axes") ? :dims : Symbol(name)) => value for
        (name, value) in given if !(name in positional)
    )
    endswith(case["operator"], "segment_reduce") && (keywords[:positions] = true)
    operator = getproperty(Operators, Symbol(replace(case["operator"], "_inplace" => "!")))
    return operator((given[name] for name in positional)...; keywords...)
end

function agrees(tensor, expected)
    found = Array(tensor)
    typeof(found) == typeof(expected) && size(found) == size(expected) || return false
    return all(isapprox.(found, expected; atol=1e-4, nans=true))
end

function check_error(case, given, expected)
    before = [value => Array(value) for value in values(given) if value isa Tensor]
    error = failure(() -> call_case(case, given))
    @test error.status == Symbol(expected["status"])
    for (field, shift) in ("value" => 1, "position" => 1, "limit" => 0)
        haskey(expected, field) && @test getfield(error, Symbol(field)) == expected[field] + shift
    end
    haskey(expected, "argument") && @test error.argument == expected["argument"]
    @test all(((tensor, array),) -> Array(tensor) == array, before)
    @test take(small_table(), [2]) == [3; 4;;]
end

function check_operator(case)
    entries = [case["arguments"]; case["options"]]
    given = Dict{String,Any}(entry["name"] => case_value(case, entry) for entry in entries)
    haskey(case, "error") && return check_error(case, given, case["error"])
    haskey(case, "counts_from_end") && return check_error(case, given, Dict("status" => "index"))

    variables = [requires_grad!(given[entry["name"]]) for entry in case["gradients"]]
    result = call_case(case, given)
    for entry in case["outputs"]
        output = result isa NamedTuple ? result[Symbol(entry["name"])] : result
        @test agrees(output, case_array(entry["value"], entry["kind"]))
    end
    isempty(variables) && return nothing
    output_grad = haskey(case, "output_grad") ? case_array(case["output_grad"]) : nothing
    for (found, entry) in zip(grad(result, variables; output_grad), case["gradients"])
        @test agrees(found, case_array(entry["value"]))
    end
end

function check_optimizer(case)
    table = Tensor(case_array(case["table"]); requires_grad=true)
    settings = (Symbol(name) => at isa String ? Symbol(at) : at for (name, at) in case["options"])
    optimizer = Optimizer{Symbol(case["algorithm"])}(table; settings...)
    for lookups in case["steps"]
        for lookup in lookups
            rows = embedding(table, case_array(lookup["indices"], "indices"))
            backward!(rows, case_array(lookup["gradient"]))
        end
        step!(optimizer)
    end
    @test agrees(table, case_array(case["expected"]))
end

if isfile(CASES)
    cases = read_cases()
    @test length(cases) == countlines(CASES) - 5 # all but the lines that open and close the lists
    @testset "$(case["name"])" for case in cases
        haskey(case, "algorithm") ? check_optimizer(case) : check_operator(case)
    end
else
    @test_skip isfile(CASES) # they are in the checkout, beside the package
end
