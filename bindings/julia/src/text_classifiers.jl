"""
    TextClassifier

Labels texts in any script, with one label or several for each. [`Strewn.fit`](@ref) or
[`Strewn.load`](@ref) makes one: see [`Strewn.predict`](@ref), [`learn!`](@ref),
[`Strewn.evaluate`](@ref), [`Strewn.quantize`](@ref) and [`Strewn.save`](@ref). Tasks may share one,
also while it learns.
"""
mutable struct TextClassifier
    const handle::Handle
    const id_types::IdTypes
    @atomic labels::Vector # as last read; the library only appends to them

    TextClassifier(handle::Handle, id_types::IdTypes) = new(handle, id_types, [])
end

handle_of(model::TextClassifier) = model.handle

"""
    Strewn.fit(TextClassifier, texts, labels; embedder, seed=0, epochs, penalty, progress)
    Strewn.fit(TextClassifier, rows; ...)

Trains a [`TextClassifier`](@ref). A label is a string, a symbol or an integer. With a vector, a
tuple or a set of them for each text, the model is multi-label. `rows` is any iterator of
`(text, label)`, or of rows with those names. It is read once, and need not fit in memory.

- `embedder`: an [`Embedder`](@ref) with a static table to start from, which helps with few texts.
- `epochs`, `penalty`: the passes over the texts and the L2 penalty. By default the data decides.
- `progress`: a function that gets the share of the work that is done. It may throw to stop the fit.
"""
function fit(::Type{TextClassifier}, texts::AbstractVector, labels::AbstractVector; settings...)
    return fit_classifier(column_batches(; texts, labels); settings...)
end

function fit(::Type{TextClassifier}, rows; settings...)
    return fit_classifier(row_batches(rows, (:text, :label)); settings...)
end

function fit_classifier(
    batches; embedder::Maybe{Embedder}=nothing, seed::Integer=0, epochs::Integer=0, penalty::Real=0,
    progress=nothing,
)
    settings = options(Raw.stw_text_classifier_options, seed % Int64, epochs, penalty)
    start = (Raw.stw_text_classifier_begin_fit, Operand(embedder, :embedder), settings)
    return run_fit(TextClassifier, start, progress) do fit, id_types
        add_batches(batches) do texts, labels
            with_labels(texts, labels) do flat_labels, operands...
                call(Raw.stw_fit_add_texts, fit, operands...)
                note_types!(id_types; labels=flat_labels)
            end
        end
    end
end

"Calls `f` with all labels in one vector, and then the library's arguments for texts and labels."
function with_labels(f, texts::AbstractVector, labels::AbstractVector)
    batch = text_operands(texts, :texts)
    use(flat, counts) = f(flat, batch..., id_operands(flat, :labels)..., counts)
    any(is_collection, labels) || return use(labels, C_NULL)
    flat, owners = flattened(labels)
    counts = Operand(Int64[is_collection(row) ? length(row) : 1 for row in labels], :labels)
    return in_rows(() -> use(flat, counts), position -> owners[position], "labels")
end

"""
    Strewn.predict(classifier, texts; threshold=0)
    Strewn.predict(classifier, texts; k, threshold=0)

Each text's label, or `missing` if its probability is below `threshold`. A multi-label model gives a
vector of labels for each. One string gives its answer alone.

With `k`, it gives `(; labels, probabilities)` as for a [`FastText`](@ref) model.
"""
function predict(model::TextClassifier, texts::Texts; k::Maybe{Integer}=nothing, threshold::Real=0)
    places, probabilities = ranked_places(
        Raw.stw_text_classifier_predict, Operand(model, :model), text_operands(texts, :texts)...,
        something(k, 0), threshold,
    )
    known = current_labels(model)
    isnothing(k) || return (; labels=labels_at(known, places), probabilities)
    answers = is_multi_label(model) ? label_lists(known, places) : best_labels(known, places)
    return texts isa AbstractString ? only(answers) : answers
end

label_lists(known::Vector, places::Matrix) = [known[filter(>(0), text)] for text in eachcol(places)]

function best_labels(known::Vector, places::Matrix)
    best = Int64[get(text, 1, 0) for text in eachcol(places)]
    return all(>(0), best) ? known[best] : labels_at(known, best)
end

function current_labels(model::TextClassifier)
    known = @atomic model.labels
    length(known) == inspect(Raw.stw_text_classifier_label_count, model, :model) && return known
    id_type = get(model.id_types, :labels, nothing)
    known, = produce_ids(id_type, (), Raw.stw_text_classifier_labels, Operand(model, :model))
    return @atomic model.labels = known
end

"The labels of a [`TextClassifier`](@ref). New ones are added at the end."
labels(model::TextClassifier) = copy(current_labels(model))

"Whether a [`TextClassifier`](@ref) gives any number of labels for a text."
function is_multi_label(model::TextClassifier)
    return inspect(Raw.stw_text_classifier_is_multi_label, model, :model) != 0
end

"""
    learn!(classifier, texts, labels)
    learn!(classifier, text, label)

Learns more texts, whose words and labels may be new. A bad row refuses them all.
"""
function learn!(model::TextClassifier, texts::AbstractVector, labels::AbstractVector)
    with_labels(texts, labels) do _, operands...
        call(Raw.stw_text_classifier_learn, Operand(model, :model), operands...)
    end
    return model
end

learn!(model::TextClassifier, text::AbstractString, label) = learn!(model, [text], [label])

"""
    Strewn.evaluate(classifier, texts, labels)

Compares the model's answers with the labels, and gives a named tuple:

- `texts`, `unknown`: how many there were, and how many have a label that the model lacks.
- `accuracy`: the share whose answer is exactly their labels.
- `precision`, `recall`: the share of the answered labels that are right, and the reverse.
- `macro_f1`: the mean F1 of the labels that are given or answered.
"""
function evaluate(model::TextClassifier, texts::AbstractVector, labels::AbstractVector)
    figures = with_labels(texts, labels) do _, batch...
        produce_vector(Float64, Raw.stw_text_classifier_evaluate, Operand(model, :model), batch...)
    end
    count, unknown, accuracy, precision, recall, macro_f1 = figures
    return (; texts=Int(count), unknown=Int(unknown), accuracy, precision, recall, macro_f1)
end

"""
    Strewn.hash_texts(texts, buckets; char_grams=false)

The classifier's features, for a model of your own: `(; ids, offsets)` as from [`encode`](@ref).
They are each text's words and pairs of words, and with `char_grams` its words' pieces of 3 to 5
characters, hashed into `buckets` rows.
"""
function hash_texts(texts::Texts, buckets::Integer; char_grams::Bool=false)
    arguments = (text_operands(texts, :texts)..., buckets, char_grams)
    return produce_named(Val((:ids, :offsets)), Raw.stw_hash_texts, arguments...)
end

function Base.show(io::IO, model::TextClassifier)
    return show_object(io, "TextClassifier", model) do _
        kind = is_multi_label(model) ? ", any number for a text" : ""
        "$(length(current_labels(model))) labels$kind"
    end
end
