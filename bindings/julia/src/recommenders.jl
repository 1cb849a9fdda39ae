"""
    Recommender

Learns from events of a user and an item, which are ratings or implicit feedback such as plays.
[`Strewn.fit`](@ref) or [`Strewn.load`](@ref) makes one: see [`recommend`](@ref),
[`recommend_for`](@ref), `similar`, [`Strewn.predict`](@ref), [`learn!`](@ref), [`forget!`](@ref),
[`Strewn.evaluate`](@ref), [`Strewn.quantize`](@ref) and [`Strewn.save`](@ref). Tasks may share one,
also while it learns.
"""
struct Recommender
    handle::Handle
    id_types::IdTypes
end

handle_of(model::Recommender) = model.handle

side_code(side::Symbol) = choice(side, (:users, :items), :side)

"""
    Strewn.fit(Recommender, users, items, [ratings]; weights, user_features, item_features,
        seed=0, width, epochs, penalty, progress)
    Strewn.fit(Recommender, rows; ...)

Trains a [`Recommender`](@ref), on implicit feedback if there are no `ratings`. Users and items are
strings, symbols or integers. `rows` is any iterator of `(user, item, [rating])`, or of rows with
those names and perhaps a `weight`. It is read once.

- `weights`: how much each event counts. 1 is usual, and 0 only marks the item as the user's.
- `user_features`, `item_features`: a `Dict` or pairs such as `"Heat" => ["crime", "1990s"]`. What
  has features gets answers before it has any event.
- `width`, `epochs`, `penalty`: the length of the vectors, the passes over the events and the L2
  penalty, by default chosen from the data.
- `progress`: a function that gets the share of the work that is done. It may throw to stop the fit.
"""
function fit(
    ::Type{Recommender}, users::AbstractVector, items::AbstractVector,
    ratings::Maybe{AbstractVector}=nothing; weights::Maybe{AbstractVector}=nothing, settings...,
)
    return fit_recommender(column_batches(; users, items, ratings, weights); settings...)
end

function fit(::Type{Recommender}, rows; settings...)
    return fit_recommender(row_batches(rows, (:user, :item, :rating, :weight)); settings...)
end

function fit_recommender(
    batches; user_features=(), item_features=(), seed::Integer=0, width::Integer=0,
    epochs::Integer=0, penalty::Real=0, progress=nothing,
)
    settings = options(Raw.stw_recommender_options, seed % Int64, width, epochs, penalty)
    start = (Raw.stw_recommender_begin_fit, settings)
    return run_fit(Recommender, start, progress) do fit, id_types
        add_batches(batches) do users, items, ratings, weights
            call(Raw.stw_fit_add_events, fit, event_operands(users, items, ratings, weights)...)
            note_types!(id_types; users, items)
        end
        call_with_features(Raw.stw_fit_add_features, fit, :users, user_features)
        call_with_features(Raw.stw_fit_add_features, fit, :items, item_features)
    end
end

pair_operands(users, items) = (id_operands(users, :users)..., id_operands(items, :items)...)

function event_operands(users, items, ratings, weights)
    numbers = (number_operand(ratings, :ratings), number_operand(weights, :weights))
    return (pair_operands(users, items)..., numbers...)
end

function call_with_features(f::Function, target::Operand, side::Symbol, pairs)
    code, entries = side_code(side), collect(pairs)
    isempty(entries) && return nothing
    require_all(Union{Pair,NTuple{2,Any}}, entries, :features, "a pair of an id and its features")
    features, owners = flattened(map(last, entries))
    return in_rows(position -> owners[position]) do
        ids = id_operands(map(first, entries)[owners], :ids)
        call(f, target, code, ids..., id_operands(features, :features)...)
    end
end

"""
    Strewn.predict(recommender, users, items)

The rating of each pair, or for implicit feedback its score in a recommendation, as Float32. One
user and one item give one number. What the model lacks counts as a user or an item with no events.
"""
function predict(model::Recommender, users::AbstractVector, items::AbstractVector)
    arguments = (Operand(model, :model), pair_operands(users, items)...)
    return produce_vector(Float32, Raw.stw_recommender_predict, arguments...)
end

predict(model::Recommender, user::Id, item::Id) = only(predict(model, [user], [item]))

"""
    learn!(recommender, users, items, [ratings]; weights)

Learns one event or vectors of them, whose users and items may be new. They have ratings if the
model has. A bad row refuses them all.
"""
function learn!(
    model::Recommender, users::Ids, items::Ids, ratings::Numbers=nothing; weights::Numbers=nothing,
)
    events = event_operands(users, items, ratings, weights)
    call(Raw.stw_recommender_learn, Operand(model, :model), events...)
    return model
end

"""
    learn_features!(recommender, side, features)

Takes in `:users` or `:items` by their features, which are given as to [`Strewn.fit`](@ref).
Features that the last fit never met count from the next.
"""
function learn_features!(model::Recommender, side::Symbol, features)
    call_with_features(Raw.stw_recommender_learn_features, Operand(model, :model), side, features)
    return model
end

"""
    forget!(recommender, users)

Erases the ids, events, features and vectors of one user or many, so that no later save has them.
That costs a fit, so give it many at once.
"""
function forget!(model::Recommender, users::Ids)
    call(Raw.stw_recommender_forget, Operand(model, :model), id_operands(users, :users)...)
    return model
end

"""
    drop_users!(recommender)

Erases all users and keeps what they taught, for a model that is given to others.
"""
function drop_users!(model::Recommender)
    call(Raw.stw_recommender_drop_users, Operand(model, :model))
    return model
end

"""
    Strewn.evaluate(recommender, users, items, [ratings]; k=10)

Measures the model on events that it has not learned, and gives a named tuple. A figure that does
not apply is `NaN`. Of ratings, those of at least the model's mean are the ones to recommend.

- `rmse`, `baseline_rmse`: of the predicted ratings, and of the mean rating.
- `recall`, `ndcg`: of each user's `k` best items, as the mean of that many `users`.
- `popular_recall`, `popular_ndcg`: the same for the most popular items that the user lacks.
"""
function evaluate(
    model::Recommender, users::AbstractVector, items::AbstractVector,
    ratings::Maybe{AbstractVector}=nothing; k::Integer=10,
)
    events = (pair_operands(users, items)..., number_operand(ratings, :ratings))
    count, rmse, recall, ndcg, baseline_rmse, popular_recall, popular_ndcg =
        produce_vector(Float64, Raw.stw_recommender_evaluate, Operand(model, :model), events..., k)
    return (; users=Int(count), rmse, recall, ndcg, baseline_rmse, popular_recall, popular_ndcg)
end

"Whether a [`Recommender`](@ref) learns from ratings, and not from implicit feedback."
has_ratings(model::Recommender) = inspect(Raw.stw_recommender_has_ratings, model, :model) != 0

"""
    Strewn.ids(recommender, side)

Its `:users` or `:items`, in the order in which it met them. `contains(recommender, side, ids)` says
whether it has one id, or each of many.
"""
function ids(model::Recommender, side::Symbol)
    arguments = (Raw.stw_recommender_ids, Operand(model, :model), side_code(side))
    return only(produce_ids(get(model.id_types, side, nothing), (), arguments...))
end

function Base.contains(model::Recommender, side::Symbol, ids::Ids)
    arguments = (Operand(model, :model), side_code(side), id_operands(ids, :ids)...)
    found = produce_vector(Bool, Raw.stw_recommender_contains, arguments...)
    return ids isa Id ? only(found) : found
end

function Base.show(io::IO, model::Recommender)
    count(side) = inspect(at -> Raw.stw_recommender_count(at, side_code(side)), model)
    return show_object(io, "Recommender", model) do _
        kind = has_ratings(model) ? "ratings" : "implicit feedback"
        "$kind, $(count(:users)) users, $(count(:items)) items"
    end
end
