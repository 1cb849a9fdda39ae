push!(LOAD_PATH, "@stdlib") # Statistics ships with Julia, but Pkg would want a registry for it

using LinearAlgebra: dot, norm
using Random: Random, randperm
using Serialization: Serialization, deserialize, serialize
using Statistics: mean, std, var
using Strewn
using Strewn: Operators
using TOML: TOML
using Test

include("counting.jl")
include("support.jl")

# Those that only compare values spend nearly all their time compiling, so they may be interpreted.
const GROUPS = Dict(
    "compiled" => [
        "vectors", "operators", "sharing", "messages", "gradients", "optimizers", "files",
        "key_maps", "graphs", "lifetimes", "tasks", "runtime", "manual", "signed_distance",
    ],
    "interpreted" => [
        "arrays", "aliasing", "reductions", "reading", "parameters", "copies", "exports", "text",
        "text_classifiers", "recommenders", "ready_made",
    ],
)
const CHOSEN = isempty(ARGS) ? ["compiled", "interpreted"] : ARGS

counted("Strewn") do
    @testset "$topic" for topic in mapreduce(name -> get(GROUPS, name, [name]), vcat, CHOSEN)
        Random.seed!(1)
        include("$topic.jl")
    end
end
