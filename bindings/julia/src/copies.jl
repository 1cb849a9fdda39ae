# `deepcopy` and `serialize` carry values, never a pointer. A tensor keeps whether it requires
# gradients, but no history.

const Portable = Union{Tensor,Archive,KeyMap,Graph}

duplicate(tensor::Tensor) = Tensor(tensor; requires_grad=requires_grad(tensor))
duplicate(archive::Archive) = load(save_bytes(archive))
duplicate(object::Union{KeyMap,Graph}) = copy(object)

function Base.deepcopy_internal(object::Portable, copies::IdDict)
    return get!(() -> duplicate(object), copies, object.handle)::typeof(object)
end

function Base.deepcopy_internal(::Union{Optimizer,Context}, ::IdDict)
    return refuse_copy()
end

Serialization.serialize(::AbstractSerializer, ::Union{Optimizer,Context}) = refuse_copy()

function refuse_copy()
    return refuse(:argument, :object, "holds a context, or an optimizer: use `save_state!`")
end

packed(tensor::Tensor) = (save_bytes(Archive((; tensor))), requires_grad(tensor))
packed(map::KeyMap) = save_bytes(save!(Archive(), map))
packed(archive::Archive) = save_bytes(archive)

function packed(graph::Graph)
    trainable = [name for (name, tensor) in initializers(graph) if requires_grad(tensor)]
    return save_bytes(graph), trainable
end

function unpacked(::Type{Tensor}, (bytes, requires_grad)::Tuple)
    return Tensor(load(bytes)["tensor"]; requires_grad)
end

unpacked(::Type{<:KeyMap}, bytes::Bytes) = KeyMap(load(bytes))
unpacked(::Type{Archive}, bytes::Bytes) = load(bytes)

function unpacked(::Type{Graph}, (bytes, trainable)::Tuple)
    return foldl(set_trainable!, trainable; init=load_graph(bytes))
end

function Serialization.serialize(serializer::AbstractSerializer, object::Portable)
    Serialization.serialize_type(serializer, typeof(object))
    return Serialization.serialize(serializer, scope(() -> packed(object)))
end

for T in (Tensor, Archive, KeyMap{Int64}, KeyMap{String}, Graph)
    @eval function Serialization.deserialize(serializer::AbstractSerializer, ::Type{$T})
        contents = Serialization.deserialize(serializer)
        return scope(() -> unpacked($T, contents))
    end
end
