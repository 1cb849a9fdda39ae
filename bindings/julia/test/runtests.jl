push!(LOAD_PATH, "@stdlib") # Statistics ships with Julia, but Pkg would want a registry for it

using LinearAlgebra: dot, norm
using Random: Random, randperm
using Serialization: deserialize, serialize
using Statistics: mean
using Strewn
using Strewn: Operators
using TOML: TOML
using Test

include("counting.jl")
include("support.jl")

const TOPICS = [
    "vectors", "operators", "arrays", "sharing", "messages", "gradients", "optimizers", "files",
    "key_maps", "graphs", "lifetimes", "tasks", "runtime", "manual", "signed_distance",
]

counted("Strewn") do
    @testset "$topic" for topic in (isempty(ARGS) ? TOPICS : ARGS)
        Random.seed!(1)
        include("$topic.jl")
    end
end
