# What linters and type checkers look for, found with the standard library alone.

using LinearAlgebra, Random, Statistics, Strewn, Test
using Strewn: Operators, Raw

const PACKAGE = pkgdir(Strewn)
const MODULES = (Strewn, Operators, Raw, Base.get_extension(Strewn, :StrewnStatisticsExt))
const LINE_WIDTH = 100
# The package counts no references, spells out defaults, lends arrays through DLPack and
# to no stream, reads lists up to their null, and has Julia's names for types and statuses. It fits
# ready-made models in pieces, and their files go through archives, to note the types of their ids.
const RAW_ONLY = r"""
    _retain$ | _options_init$ | _borrow$ | _dlpack_async$ | _save_files$ |
    (put|initializer|metadata)_count$ | ^stw_(dtype|status)_ |
    ^stw_(text_classifier|recommender)_(fit|save|load)$
"""x

function julia_files(folder::String)
    paths = [joinpath(root, name) for (root, _, names) in walkdir(folder) for name in names]
    return filter(endswith(".jl"), paths)
end

is_untidy(line::String) = length(line) > LINE_WIDTH || occursin(r"\t|\s$", line)

"The parts of parsed or lowered code for which `wanted` is true."
function parts(wanted::Function, @nospecialize(code), found::Vector{Any}=[])
    wanted(code) && push!(found, code)
    for part in (code isa Expr ? code.args : code isa Vector{Any} ? code : [])
        parts(wanted, part, found)
    end
    return found
end

function load_script(path::String)
    script = Module()
    Base.include(script, path)
    return script
end

function methods_in(modules::Vector{Module})
    found = Method[]
    Base.visit(method -> method.module in modules && push!(found, method), Core.methodtable)
    return found
end

is_global(@nospecialize(part)) = part isa GlobalRef
is_syntax_error(@nospecialize(part)) = Meta.isexpr(part, (:error, :incomplete))

function undefined_globals(method::Method)
    used = parts(is_global, Base.uncompressed_ast(method).code)
    return [name for name in used if !invokelatest(isdefined, name.mod, name.name)]
end

@testset "Lint" begin
    @testset "layout and syntax" begin
        files = julia_files(PACKAGE)
        @test isempty(["$file:$at" for file in files for at in findall(is_untidy, readlines(file))])
        parsed = Any[Meta.parseall(read(file, String); filename=file) for file in files]
        @test isempty(parts(is_syntax_error, parsed))
    end

    @testset "methods" begin
        @test isempty(detect_ambiguities(MODULES...))
        @test isempty(detect_unbound_args(MODULES...))
        scripts = [julia_files("$PACKAGE/examples"); julia_files("$PACKAGE/programs")]
        modules = Module[MODULES..., map(load_script, scripts)...]
        @test isempty(mapreduce(undefined_globals, vcat, invokelatest(methods_in, modules)))
    end

    @testset "names" begin
        exported = filter(name -> Base.isexported(Strewn, name), names(Strewn))
        @test all(name -> isdefined(Strewn, name), names(Strewn))
        @test isempty(Docs.undocumented_names(Strewn))
        @test isempty(Docs.undocumented_names(Operators))
        for other in (Base, LinearAlgebra, Random, Statistics)
            @test isempty(filter(name -> Base.isexported(other, name), exported))
        end
    end

    @testset "all of the C API is used, and all that is used exists" begin
        source = join(read.(julia_files(joinpath(PACKAGE, "src")), String))
        used = Set(Symbol(found[1]) for found in eachmatch(r"Raw\.(\w+_\w+)", source))
        @test isempty(filter(name -> !isdefined(Raw, name), used))
        @test isempty(filter(name -> !(name in used || occursin(RAW_ONLY, "$name")), Raw.FUNCTIONS))
    end

    @testset "a training step has known types" begin
        table = @inferred requires_grad!(share(ones(Float32, 2, 3)))
        @inferred Matrix{Float32}(table)
        @inferred top_k(table, 1)
        @inferred gradient(sum, table)
        @inferred step!(() -> sum(embedding_bag(table, [1], [1]) .* 2), SGD(table))
    end
end
