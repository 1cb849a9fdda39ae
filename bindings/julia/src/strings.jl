# Keys and texts cross to and from the library as their UTF-8 bytes, end to end, and their lengths.

"One string alone is a batch of one."
const Texts = Union{AbstractString,AbstractVector}

"The two operands. `refuse_other(element, position)` is for an element that is no string."
function string_operands(refuse_other::F, strings::AbstractArray, name::Symbol) where {F}
    total = 0
    for (index, string) in enumerate(strings)
        string isa AbstractString || refuse_other(string, index)
        total += ncodeunits(string)
    end
    bytes, lengths = IOBuffer(; sizehint=total), Array{Int64}(undef, size(strings))
    for (index, string) in enumerate(strings)
        start = position(bytes)
        print(bytes, string)
        lengths[index] = position(bytes) - start
    end
    return Operand(Base.take!(bytes), name), Operand(lengths, name)
end

text_operands(::Nothing, ::Symbol) = (C_NULL, C_NULL)
text_operands(text::AbstractString, name::Symbol) = text_operands([text], name)

function text_operands(texts::AbstractVector, name::Symbol)
    return string_operands(texts, name) do other, position
        refuse_element(name, position, other, "a string")
    end
end

"The strings that a call gives."
function produce_strings(f::F, arguments...) where {F}
    return scope(() -> split_strings(produce_named(Val((:bytes, :lengths)), f, arguments...)...))
end

function split_strings(bytes::Tensor, lengths::Tensor)
    text = IOBuffer(Vector{UInt8}(bytes))
    return (count -> String(read(text, count))).(Array{Int64}(lengths))
end
