"""
    Embedder(path)
    Embedder(files; onnx_file=nothing)

Turns texts into vectors with [`embed`](@ref), by a static table (model2vec) or an encoder in an
ONNX file (sentence-transformers). Tasks may share one.

`path` names the model's folder, or one of the ONNX files in it. `files` is a dictionary of the
bytes of such a folder's files, by their names in it.
"""
struct Embedder
    handle::Handle
    is_trainable::Bool
end

handle_of(embedder::Embedder) = embedder.handle

function open_embedder(f::Function, arguments...; is_trainable::Bool=false)
    return Embedder(produce_handle(Raw.stw_embedder_release, f, arguments...), is_trainable)
end

Embedder(path::AbstractString) = open_embedder(Raw.stw_embedder_load, path)

function Embedder(files::AbstractDict; onnx_file::Maybe{AbstractString}=nothing)
    return scope() do
        archive = Operand(Archive(files), :files)
        open_embedder(Raw.stw_embedder_load_files, archive, something(onnx_file, C_NULL), true)
    end
end

"""
    embed(model, texts)

The vectors of an [`Embedder`](@ref) or a [`FastText`](@ref) model, as Float32 `(width, texts)`.
"""
function embed(embedder::Embedder, texts::Texts)
    batch = text_operands(texts, :texts)
    return produce(Raw.stw_embedder_embed, Operand(embedder, :embedder), batch...)
end

"The length of the vectors of an [`Embedder`](@ref) or a [`FastText`](@ref) model."
width(embedder::Embedder) = inspect(Raw.stw_embedder_width, embedder, :embedder)

"A static embedder's own table, `(width, rows)`. Later calls see what is written to it."
table(embedder::Embedder) = produce(Raw.stw_embedder_table, Operand(embedder, :embedder))

"An embedder with a Float32 copy of the table that requires gradients. Optimizers take it as it is."
function trainable(embedder::Embedder)
    source = Operand(embedder, :embedder)
    return open_embedder(Raw.stw_embedder_trainable, source; is_trainable=true)
end

function parameters(embedder::Embedder)
    return embedder.is_trainable ? filter(requires_grad, [table(embedder)]) : Tensor[]
end

"An embedder with the table in 8 or 4 `bits`."
function quantize(embedder::Embedder; bits::Integer=8)
    return open_embedder(Raw.stw_embedder_quantize, Operand(embedder, :embedder), bits)
end

"""
    Strewn.save(folder, embedder)

Writes a static embedder as a model2vec folder, which is made if need be.
"""
function save(folder::AbstractString, embedder::Embedder)
    return call(Raw.stw_embedder_save, Operand(embedder, :embedder), folder)
end

function Base.show(io::IO, embedder::Embedder)
    return show_object(_ -> "width $(width(embedder))", io, "Embedder", embedder)
end
