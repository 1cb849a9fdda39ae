# Installs the package outside the checkout, as users do. The loader must find the native library.

using LibGit2: LibGit2
using Pkg: Pkg
using Test

include("counting.jl")

const PACKAGE = dirname(@__DIR__)
const SUBDIRECTORY = "bindings/julia"

"The README's first example, and the output that it shows after it."
function first_example()
    manual = read(joinpath(PACKAGE, "README.md"), String)
    return match(r"```julia\n(using Strewn\n.*?)```\s*```text\n(.*?)```"s, manual).captures
end

"All that `code` prints in the active project, from an empty folder, and whether it succeeded."
function outcome(code::AbstractString, variables::Pair...)
    command = `$(Base.julia_cmd()) --project=$(Base.active_project()) -e $code`
    command = addenv(Cmd(command; dir=mktempdir()), "STREWN_LIBRARY" => nothing, variables...)
    output = IOBuffer()
    passed = success(pipeline(command; stdout=output, stderr=output))
    return (; passed, text=String(take!(output)))
end

function check_first_example(folder::String)
    code, expected = first_example()
    @test startswith(Base.find_package("Strewn"), folder)
    @test outcome(code) == (; passed=true, text=expected)
end

"A repository with the package where the checkout has it."
function new_repository()
    folder = mktempdir()
    cp(PACKAGE, mkpath(joinpath(folder, SUBDIRECTORY)); force=true)
    LibGit2.with(LibGit2.init(folder)) do repository
        LibGit2.add!(repository, SUBDIRECTORY)
        author = LibGit2.Signature("test", "test")
        LibGit2.commit(repository, "Add the package"; author, committer=author)
    end
    return folder
end

function library_of(source::String)
    path = joinpath(mktempdir(), "libstrewn.so.0")
    run(pipeline(`cc -shared -fPIC -x c - -o $path`; stdin=IOBuffer(source)))
    return path
end

library_of(version::VersionNumber) = library_of("char* stw_version() { return \"$version\"; }")

depot = mktempdir()
cp(joinpath(first(DEPOT_PATH), "registries"), joinpath(depot, "registries"))
DEPOT_PATH[1] = depot
ENV["JULIA_DEPOT_PATH"] = depot * ":"

counted("Installing") do
    repository = new_repository()

    @testset "from a git URL with a subdirectory" begin
        Pkg.activate(; temp=true)
        Pkg.add(; url="file://$repository", subdir=SUBDIRECTORY)
        check_first_example(depot)
    end

    @testset "from a copy" begin
        Pkg.activate(; temp=true)
        Pkg.develop(; path=joinpath(repository, SUBDIRECTORY))
        Pkg.precompile()
        check_first_example(repository)
    end

    @testset "$cause" for (library, cause) in (
        joinpath(mktempdir(), "absent.so") => "could not load library",
        library_of("int other;") => "is not Strewn's library",
        library_of(v"0.0.9") => "is version 0.0.9, which is too old",
        library_of(v"99") => "lacks stw_archive_create, so it is too old",
    )
        (; passed, text) = outcome("using Strewn", "STREWN_LIBRARY" => library)
        @test !passed && occursin(cause, text)
        @test occursin("`meson install`", text) && occursin("set STREWN_LIBRARY", text)
    end
end
