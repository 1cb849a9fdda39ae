# What the text classifier and the recommender share: their smaller copies and their files.

const ReadyMade = Union{TextClassifier,Recommender}

function library_functions(::Type{TextClassifier})
    return (;
        finish_fit=Raw.stw_text_classifier_finish_fit, quantize=Raw.stw_text_classifier_quantize,
        to_archive=Raw.stw_text_classifier_to_archive,
        from_archive=Raw.stw_text_classifier_from_archive, release=Raw.stw_text_classifier_release,
    )
end

function library_functions(::Type{Recommender})
    return (;
        finish_fit=Raw.stw_recommender_finish_fit, quantize=Raw.stw_recommender_quantize,
        to_archive=Raw.stw_recommender_to_archive, from_archive=Raw.stw_recommender_from_archive,
        release=Raw.stw_recommender_release,
    )
end

"The model that one of those functions gives."
function open_model(M::Type{<:ReadyMade}, id_types::IdTypes, name::Symbol, arguments...)
    functions = library_functions(M)
    return M(produce_handle(functions.release, functions[name], arguments...), id_types)
end

"A smaller copy of a [`TextClassifier`](@ref) or a [`Recommender`](@ref), in 8 or 4 `bits`."
function quantize(model::ReadyMade; bits::Integer=8)
    return open_model(typeof(model), model.id_types, :quantize, Operand(model, :model), bits)
end

const ID_TYPE_PREFIX = "julia."

"""
    Archive(model)

What the file of a [`TextClassifier`](@ref) or a [`Recommender`](@ref) holds. More may be added.
"""
function Archive(model::ReadyMade)
    archive = open_archive(library_functions(typeof(model)).to_archive, Operand(model, :model))
    for (column, T) in model.id_types
        isnothing(T) || set_metadata!(archive, "$ID_TYPE_PREFIX$column", string(T))
    end
    return archive
end

"""
    Strewn.save(path, model)

Writes a [`TextClassifier`](@ref) or a [`Recommender`](@ref) as one safetensors file, atomically,
with all that learning needs: a recommender's has each user's events. Tasks may go on learning.
"""
save(path::AbstractString, model::ReadyMade) = scope(() -> save(path, Archive(model)))

save_bytes(model::ReadyMade) = scope(() -> save_bytes(Archive(model)))

"""
    Strewn.load(TextClassifier, source)
    Strewn.load(Recommender, source)

The model that any language saved. `source` is a path, whose file is mapped and never written, or
its bytes, or an [`Archive`](@ref).
"""
function load(M::Type{<:ReadyMade}, archive::Archive)
    id_types = IdTypes(
        Symbol(chopprefix(key, ID_TYPE_PREFIX)) => get(ID_TYPES, name, nothing)
        for (key, name) in metadata(archive) if startswith(key, ID_TYPE_PREFIX)
    )
    return exclusively(at -> open_model(M, id_types, :from_archive, at), archive)
end

load(M::Type{<:ReadyMade}, path::AbstractString) = scope(() -> load(M, load(path; mapped=true)))
load(M::Type{<:ReadyMade}, bytes::Bytes) = scope(() -> load(M, load(bytes)))

Base.copy(model::ReadyMade) = scope(() -> load(typeof(model), Archive(model)))
Base.broadcastable(model::ReadyMade) = Ref(model)
