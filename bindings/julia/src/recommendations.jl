# A recommender's lists of items, with the best first.

"""
    recommend(recommender, user, k=10; candidates=nothing, scores=false)

The user's `k` best items, without those that they have. A stranger gets the popular ones. A vector
of users gives a list for each.

- `candidates`: the items to choose among. Those that the model lacks are passed over.
- `scores`: whether a list is `(; items, scores)`.
"""
function recommend(
    model::Recommender, users::Ids, k::Integer=10; candidates::Maybe{Ids}=nothing,
    scores::Bool=false,
)
    arguments = (id_operands(users, :users)..., id_operands(candidates, :candidates)..., k)
    lists = item_lists(model, scores, Raw.stw_recommender_recommend, arguments...)
    return users isa Id ? only(lists) : lists
end

"""
    recommend_for(recommender, items, k=10; ratings, weights, candidates=nothing, scores=false)

Like [`recommend`](@ref), for somebody new who has these items. The model does not change. No
`ratings`, in a model of ratings, means that they like the items.
"""
function recommend_for(
    model::Recommender, items::Ids, k::Integer=10; ratings::Numbers=nothing,
    weights::Numbers=nothing, candidates::Maybe{Ids}=nothing, scores::Bool=false,
)
    best, values = produce_ids(
        item_type(model), (Float32,), Raw.stw_recommender_recommend_for, Operand(model, :model),
        id_operands(items, :items)..., number_operand(ratings, :ratings),
        number_operand(weights, :weights), id_operands(candidates, :candidates)..., k,
    )
    return scores ? (; items=best, scores=values) : best
end

"""
    similar(recommender, item, k=10; scores=false)

Like [`recommend`](@ref), but the `k` other items that are most like this one, or like each of many.
"""
function Base.similar(model::Recommender, items::Ids, k::Integer=10; scores::Bool=false)
    lists = item_lists(model, scores, Raw.stw_recommender_similar, id_operands(items, :items)..., k)
    return items isa Id ? only(lists) : lists
end

item_type(model::Recommender) = get(model.id_types, :items, nothing)

function item_lists(model::Recommender, with_scores::Bool, f::Function, arguments...)
    items, scores, counts =
        produce_ids(item_type(model), (Float32, Int64), f, Operand(model, :model), arguments...)
    ranges = map((stop, count) -> (stop - count + 1):stop, cumsum(counts), counts)
    with_scores || return map(range -> items[range], ranges)
    return map(range -> (; items=items[range], scores=scores[range]), ranges)
end
