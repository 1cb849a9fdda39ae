"""
    FastText(path)
    FastText(bytes)

A classifier or word vectors from fastText's .bin or .ftz file: see [`Strewn.predict`](@ref),
[`Strewn.word_vectors`](@ref) and [`embed`](@ref). Tasks may share one.
"""
struct FastText
    handle::Handle
    labels::Vector{String}
end

handle_of(model::FastText) = model.handle

function open_fasttext(f::Function, arguments...)
    model = FastText(produce_handle(Raw.stw_fasttext_release, f, arguments...), String[])
    append!(model.labels, produce_strings(Raw.stw_fasttext_labels, Operand(model, :model)))
    return model
end

FastText(path::AbstractString) = open_fasttext(Raw.stw_fasttext_load, path)
FastText(bytes::Bytes) = open_fasttext(Raw.stw_fasttext_load_bytes, file_arguments(bytes)...)

"""
    Strewn.predict(model, texts; k=1, threshold=0)

`(; labels, probabilities)`: two matrices with a column for each text, which holds its `k` most
probable labels, best first, of those whose probability is at least `threshold`. A column with fewer
ends with `missing` and 0. A `k` of -1 means all.
"""
function predict(model::FastText, texts::Texts; k::Integer=1, threshold::Real=0)
    arguments = (Operand(model, :model), text_operands(texts, :texts)..., k, threshold)
    places, probabilities = ranked_places(Raw.stw_fasttext_predict, arguments...)
    return (; labels=labels_at(model.labels, places), probabilities)
end

"The places of each text's labels from 1, at any index base, and their probabilities."
function ranked_places(f::Function, arguments...)
    return scope() do
        found = produce_named(Val((:places, :values)), f, arguments...)
        Matrix{Int64}(found.places) .+ (1 - index_base()), Matrix{Float32}(found.values)
    end
end

function labels_at(labels::Vector{L}, places::Array{Int64}) where {L}
    return Union{L,Missing}[get(labels, place, missing) for place in places]
end

function embed(model::FastText, texts::Texts)
    return produce(Raw.stw_fasttext_embed, Operand(model, :model), text_operands(texts, :texts)...)
end

"Float32 `(width, words)`. A word that the model lacks gets the mean of its subwords."
function word_vectors(model::FastText, words::Texts)
    batch = text_operands(words, :words)
    return produce(Raw.stw_fasttext_word_vectors, Operand(model, :model), batch...)
end

width(model::FastText) = inspect(Raw.stw_fasttext_width, model, :model)

"The labels of a [`FastText`](@ref) classifier, such as `__label__en`."
labels(model::FastText) = copy(model.labels)

"The words of a [`FastText`](@ref) model that have vectors of their own."
words(model::FastText) = produce_strings(Raw.stw_fasttext_words, Operand(model, :model))

function Base.show(io::IO, model::FastText)
    details = _ -> "width $(width(model)), $(length(model.labels)) labels"
    return show_object(details, io, "FastText", model)
end
