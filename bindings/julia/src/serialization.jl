# An object is written as its type and a `Ref` of its contents, which a stream holds once however
# often the object occurs. Streams of version 0.1 have the contents without a `Ref`.

function packed(tensor::Tensor, ::IdDict)
    recipe = view_recipe(tensor)
    isnothing(recipe) || return recipe
    return scope(() -> save_bytes(Archive((; tensor)))), requires_grad(tensor)
end

packed(map::KeyMap, ::IdDict) = scope(() -> save_bytes(save!(Archive(), map)))
packed(archive::Archive, ::IdDict) = whole_bytes(archive)
packed(model::ReadyMade, ::IdDict) = save_bytes(model)

function packed(graph::Graph, seen::IdDict)
    return save_bytes(graph), graph_recipe(name -> Ref{Any}((graph, name)), graph, seen)...
end

function packed(optimizer::Optimizer, ::IdDict)
    return scope() do
        groups, state = optimizer_recipe(optimizer)
        groups, save_bytes(state)
    end
end

function unpacked(::Type{Tensor}, (bytes, requires_grad)::Tuple{Bytes,Bool})
    return Tensor(load(bytes)["tensor"]; requires_grad)
end

unpacked(::Type{Tensor}, recipe::Tuple{Tensor,Vector,Bool}) = rebuilt_view(recipe...)
unpacked(::Type{Tensor}, (graph, name)::Tuple{Graph,String}) = initializer(graph, name)
unpacked(::Type{<:KeyMap}, bytes::Bytes) = KeyMap(load(bytes))
unpacked(::Type{Archive}, bytes::Bytes) = load(bytes)
unpacked(M::Type{<:ReadyMade}, bytes::Bytes) = load(M, bytes)
unpacked(::Type{Graph}, (bytes, recipe...)::Tuple) = restore!(load_graph(bytes), recipe...)
unpacked(::Type{<:Optimizer}, (groups, bytes)::Tuple) = rebuilt_optimizer(groups, load(bytes))

function Serialization.serialize(serializer::AbstractSerializer, object::Portable)
    seen = serializer.table
    contents = once(() -> Ref{Any}(packed(object, seen)), object, seen)
    Serialization.serialize_type(serializer, typeof(object))
    return Serialization.serialize(serializer, contents)
end

Serialization.serialize(::AbstractSerializer, ::Context) = refuse_context()

function Serialization.serialize(::AbstractSerializer, object::Union{Tokenizer,Embedder,FastText})
    return refuse(:argument, :object, "holds a $(typeof(object)), which only its own files store")
end

function read_object(T::Type, serializer::AbstractSerializer)
    stored = Serialization.deserialize(serializer)
    contents = stored isa Ref ? stored : Ref{Any}(stored)
    contents[] isa T || (contents[] = scope(() -> unpacked(T, contents[])))
    return contents[]
end

const OPTIMIZERS = map(algorithm -> Optimizer{algorithm}, keys(ALGORITHMS))
const READY_MADE = (TextClassifier, Recommender)

for T in (Tensor, Archive, KeyMap{Int64}, KeyMap{String}, Graph, OPTIMIZERS..., READY_MADE...)
    @eval function Serialization.deserialize(serializer::AbstractSerializer, ::Type{$T})
        return read_object($T, serializer)
    end
end
