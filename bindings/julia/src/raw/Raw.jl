"Every function, struct and constant of the C API, under its C name and with C's rules."
module Raw

using Libdl: Libdl

const Pointer = Ptr{Cvoid}
const FUNCTIONS = Symbol[]
const FILE_NAME =
    Sys.iswindows() ? "libstrewn-0.dll" : Sys.isapple() ? "libstrewn.0.dylib" : "libstrewn.so.0"

library::String = FILE_NAME

# Other threads may collect garbage during a call, which would otherwise hold all of them up.
macro bind(declaration::Expr)
    signature, result = declaration.args
    name, parameters... = signature.args
    push!(FUNCTIONS, name)
    names = [parameter.args[1] for parameter in parameters]
    body = :(@ccall gc_safe = true library.$name($(parameters...))::$result)
    return esc(:($name($(names...)) = $body))
end

include("api.jl")

const NEEDED = VersionNumber(STW_VERSION_MAJOR, STW_VERSION_MINOR, STW_VERSION_PATCH)

function refuse_library(problem::String)
    return error(
        "$problem. Install Strewn $NEEDED or later with `meson install` and run `ldconfig`, " *
        "or set STREWN_LIBRARY to the path of $FILE_NAME.",
    )
end

function __init__()
    chosen = get(ENV, "STREWN_LIBRARY", "")
    global library = isempty(chosen) ? FILE_NAME : abspath(chosen)
    loaded = try
        Libdl.dlopen(library)
    catch cause
        cause
    end
    loaded isa Pointer || refuse_library(sprint(showerror, loaded))
    lacks(name) = isnothing(Libdl.dlsym(loaded, name; throw_error=false))
    lacks(:stw_version) && refuse_library("$library is not Strewn's library")
    found = VersionNumber(unsafe_string(stw_version()))
    found < NEEDED && refuse_library("$library is version $found, which is too old")
    absent = findfirst(lacks, FUNCTIONS)
    isnothing(absent) || refuse_library("$library lacks $(FUNCTIONS[absent]), so it is too old")
    return nothing
end

end
