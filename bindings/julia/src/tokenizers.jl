"""
    Tokenizer(path)
    Tokenizer(bytes)

Turns texts into the ids that a model was trained on, with [`encode`](@ref) or
[`encode_padded`](@ref). `path` names a tokenizer.json, or its folder. Tasks may share one.
"""
struct Tokenizer
    handle::Handle

    Tokenizer(handle::Handle) = new(handle)
end

handle_of(tokenizer::Tokenizer) = tokenizer.handle

function open_tokenizer(f::Function, arguments...)
    return Tokenizer(produce_handle(Raw.stw_tokenizer_release, f, arguments...))
end

Tokenizer(path::AbstractString) = open_tokenizer(Raw.stw_tokenizer_load, path)
Tokenizer(bytes::Bytes) = open_tokenizer(Raw.stw_tokenizer_load_bytes, file_arguments(bytes)...)

const FILES_MAX_LENGTH = -1

function encode_arguments(
    tokenizer::Tokenizer, texts::Texts, pairs::Maybe{Texts}; special_tokens::Bool=true,
    max_length::Maybe{Integer}=nothing,
)
    limit = something(max_length, FILES_MAX_LENGTH)
    return (
        Operand(tokenizer, :tokenizer), text_operands(texts, :texts)...,
        text_operands(pairs, :pairs)..., options(Raw.stw_encode_options, special_tokens, limit),
    )
end

"""
    encode(tokenizer, texts, [pairs]; special_tokens=true, max_length=nothing)

`(; ids, offsets)`: the ids of all the texts in one vector, and where each text's start, as
`embedding_bag` takes them. Both count from the [`index_base`](@ref).

- `pairs`: a second text for each of `texts`.
- `special_tokens`: whether to add those of the file's template, such as `[CLS]`.
- `max_length`: the most ids of a text or a pair. `nothing` is the file's limit, and 0 is none.
"""
function encode(tokenizer::Tokenizer, texts::Texts, pairs::Maybe{Texts}=nothing; settings...)
    arguments = encode_arguments(tokenizer, texts, pairs; settings...)
    return produce_named(Val((:ids, :offsets)), Raw.stw_tokenizer_encode, arguments...)
end

"""
    encode_padded(tokenizer, texts, [pairs]; special_tokens=true, max_length=nothing)

Like [`encode`](@ref), but gives `(; ids, mask, type_ids)` with a column for each text, as an
encoder takes them. For an ONNX model, call it inside `with_index_base(0)`.
"""
function encode_padded(tokenizer::Tokenizer, texts::Texts, pairs::Maybe{Texts}=nothing; settings...)
    arguments = encode_arguments(tokenizer, texts, pairs; settings...)
    names = Val((:ids, :mask, :type_ids))
    return produce_named(names, Raw.stw_tokenizer_encode_padded, arguments...)
end

"The columns that a table for this tokenizer has."
vocabulary_size(tokenizer::Tokenizer) = inspect(Raw.stw_tokenizer_vocabulary_size, tokenizer)

"The token of each id in order, which is empty for an unused id."
function vocabulary(tokenizer::Tokenizer)
    return produce_strings(Raw.stw_tokenizer_vocabulary, Operand(tokenizer, :tokenizer))
end

function Base.show(io::IO, tokenizer::Tokenizer)
    return show_object(_ -> "$(vocabulary_size(tokenizer)) ids", io, "Tokenizer", tokenizer)
end
