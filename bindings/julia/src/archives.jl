const Named = Union{AbstractDict,NamedTuple}
const Bytes = AbstractVector{UInt8}
# In the order of their numbers in C, from 1.
const FORMATS = (:safetensors, :npy, :npz)

"""
    Archive(tensors=(;); metadata=(;))

A dictionary of tensors with text metadata: what a safetensors, npz or npy file holds. It keeps the
values that it is given. A file has C's shapes, so a `(width, rows)` table is
`[rows, width]` to NumPy and PyTorch. One that is made from another archive has all of that one's
metadata and [unreadable](@ref Strewn.unreadable) members.
"""
struct Archive <: AbstractDict{String,Tensor}
    handle::Handle
    lock::ReentrantLock
end

handle_of(archive::Archive) = archive.handle
exclusively(f, archive::Archive) = exclusively(f, archive, :archive)

function open_archive(f::Function, arguments...)
    return Archive(produce_handle(Raw.stw_archive_release, f, arguments...), ReentrantLock())
end

function filled_archive(tensors::Named)
    archive = open_archive(Raw.stw_archive_create)
    for (name, tensor) in pairs(tensors)
        archive[name] = tensor
    end
    return archive
end

filled_archive(archive::Archive) = load(whole_bytes(archive))

"Bytes with the metadata and the unreadable members too, which only their own format holds."
function whole_bytes(archive::Archive)
    format = isempty(unreadable(archive)) ? :safetensors : source_format(archive)
    return save_bytes(archive; format)
end

Base.copy(archive::Archive) = Archive(archive)

function Archive(tensors::Named=(;); metadata::Named=(;))
    archive = filled_archive(tensors)
    for (key, value) in pairs(metadata)
        set_metadata!(archive, key, value)
    end
    return archive
end

const Name = Union{AbstractString,Symbol}

function Base.setindex!(archive::Archive, tensor::TensorLike, name::Name)
    exclusively(archive) do at
        call(Raw.stw_archive_set_tensor, at, String(name), Operand(tensor, :tensor))
    end
    return archive
end

function Base.getindex(archive::Archive, name::Name)
    return exclusively(at -> produce(Raw.stw_archive_tensor, at, String(name)), archive)
end

function Base.keys(archive::Archive)
    return exclusively(at -> listed_names(Raw.stw_archive_tensor_name, at), archive)
end

Base.length(archive::Archive) = exclusively(Raw.stw_archive_tensor_count, archive)
Base.haskey(archive::Archive, name::Name) = String(name) in keys(archive)
Base.get(archive::Archive, name::Name, default) = haskey(archive, name) ? archive[name] : default

function Base.iterate(archive::Archive, index::Int=0)
    name = exclusively(at -> text_or_nothing(Raw.stw_archive_tensor_name(at, index)), archive)
    return isnothing(name) ? nothing : (name => archive[name], index + 1)
end

"The text metadata of an archive or a graph, as a new `Dict`."
function metadata(archive::Archive)
    return exclusively(archive) do at
        listed_texts(Raw.stw_archive_metadata_key, Raw.stw_archive_metadata, at)
    end
end

function listed_texts(key_at::Function, text_for::Function, pointer::Pointer)
    keys = listed_names(key_at, pointer)
    return Dict{String,String}(key => unsafe_string(text_for(pointer, key)) for key in keys)
end

"""
    Strewn.set_metadata!(archive_or_graph, key, value)

Adds or replaces an entry of text.
"""
function set_metadata!(archive::Archive, key::Name, value::AbstractString)
    exclusively(at -> call(Raw.stw_archive_set_metadata, at, String(key), value), archive)
    return archive
end

"The members of the file that could not be read, such as strings, each with the cause."
function unreadable(archive::Archive)
    return exclusively(archive) do at
        listed_texts(Raw.stw_archive_unreadable_name, Raw.stw_archive_unreadable_cause, at)
    end
end

"`:safetensors`, `:npy` or `:npz` for an archive that was read, and otherwise `nothing`."
function source_format(archive::Archive)
    return get(FORMATS, exclusively(Raw.stw_archive_source_format, archive), nothing)
end

"""
    Strewn.load(path; mapped=false)
    Strewn.load(bytes)

The [`Archive`](@ref) in a safetensors, npz or npy file, whose one tensor is `"arr_0"`. A `mapped`
file opens at once, and gives read-only tensors. If another program truncates it, the process ends.
"""
function load(path::AbstractString; mapped::Bool=false)
    return open_archive(mapped ? Raw.stw_archive_map : Raw.stw_archive_load, path)
end

load(bytes::Bytes) = open_archive(Raw.stw_archive_load_bytes, file_arguments(bytes)...)

file_arguments(bytes::Bytes) = (convert(Vector{UInt8}, bytes), length(bytes))

"""
    Strewn.save(path, tensors; metadata=(;))
    Strewn.save(path, archive; metadata=(;))
    Strewn.save(path, graph; most_inline_bytes=2^30)

Saves atomically. Tensors, by name or one alone, go to an npy or npz file if the path ends so, and
otherwise to safetensors. A graph goes to ONNX, with weights beyond that size in a second file.
"""
function save(path::AbstractString, archive::Archive)
    return exclusively(at -> call(Raw.stw_archive_save, at, path), archive)
end

function save(path::AbstractString, tensors::Named; metadata::Named=(;))
    return scope(() -> save(path, Archive(tensors; metadata)))
end

save(path::AbstractString, tensor::Writable) = save(path, (; arr_0=tensor))

"""
    Strewn.save_bytes(archive; format=:safetensors)
    Strewn.save_bytes(graph)

What [`Strewn.save`](@ref) would write, as a `Vector{UInt8}`.
"""
function save_bytes(archive::Archive; format::Symbol=:safetensors)
    code = choice(format, FORMATS, :format) + 1
    return exclusively(at -> produce_bytes(Raw.stw_archive_save_bytes, at, code), archive)
end

produce_bytes(f::Function, arguments...) = produce_vector(UInt8, f, arguments...)
