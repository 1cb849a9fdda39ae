# Showing copies all of a tensor, so a larger one gets only its summary.
const MOST_SHOWN = 1 << 20

function Base.summary(io::IO, tensor::Tensor)
    is_released(tensor) && return print(io, "released Tensor")
    count = ndims(tensor)
    extents = count == 0 ? "0-dimensional" : join(peeked_size(tensor), '×')
    print(io, extents, count == 1 ? "-element" : "", " Tensor of ", nameof(eltype(tensor)))
    packing = quantization(tensor)
    isnothing(packing) || print(io, ", $(packing.width) wide at $(packing.bits) bits")
    device(tensor) == "cpu" || print(io, ", on ", device(tensor))
    requires_grad(tensor) && print(io, ", with gradients")
    return nothing
end

is_shown(tensor::Tensor) = !is_released(tensor) && !capturing() && 0 < length(tensor) <= MOST_SHOWN
is_shown_number(tensor::Tensor) = is_shown(tensor) && ndims(tensor) == 0

function Base.show(io::IO, tensor::Tensor)
    summary(io, tensor)
    return is_shown_number(tensor) ? print(io, ": ", constant_number(tensor)) : nothing
end

function Base.print(io::IO, tensor::Tensor)
    return is_shown_number(tensor) ? print(io, constant_number(tensor)) : show(io, tensor)
end

function Base.show(io::IO, mime::MIME"text/plain", tensor::Tensor)
    summary(io, tensor)
    is_shown(tensor) || return nothing
    array = constant_array(tensor)
    return print(io, ':', chopprefix(repr(mime, array; context=io), summary(array) * ':'))
end

"Shows `name(details)`, where `details(object)` needs an object that is not released."
function show_object(details::Function, io::IO, name::String, object)
    return print(io, name, '(', is_released(object) ? "released" : details(object), ')')
end
