using Strewn: evaluate, fit, predict

const USERS, ITEMS = plays()

@testset "items come back in the type that they were given" begin
    for as_id in (identity, string, Symbol, item -> typemax(UInt64) - item)
        model = fit(Recommender, USERS, as_id.(ITEMS))
        @test recommend(model, 1, 1)::Vector{typeof(as_id(1))} == [as_id(1)]
        @test recommend(model, ["3", "4"], 1) == [[as_id(2)], [as_id(12)]]
        @test Strewn.ids(model, :items) == as_id.(unique(ITEMS))
        @test Strewn.ids(through_serialization(model), :items) == as_id.(unique(ITEMS))
        @test Strewn.ids(model, :users) == 1:40
    end
end

@testset "lists of different lengths keep their own items and scores" begin
    model = fit(Recommender, USERS, ITEMS)
    lists = recommend(model, [1, 3, 2]; candidates=Set([1, 3, 99]), scores=true)
    @test [sort(list.items) for list in lists] == [[1], [], [1, 3]]
    @test lists[3].scores ≈ predict.(model, 2, lists[3].items)
    @test recommend(model, Int[]) == []
    @test recommend_for(model, 11:15, 1) == [16]
    @test recommend_for(model, 11; weights=2, candidates=[2, 12], scores=true).items == [12, 2]
    @test issetequal(similar(model, 1, 5), 2:6)
    @test issetequal(similar(model, [1, 11], 5; scores=true)[2].items, 12:16)
    @test status_of(() -> similar(model, 99)) == :not_found
end

@testset "users are learned and forgotten" begin
    model = fit(Recommender, USERS, ITEMS)
    @test repr(model) == "Recommender(implicit feedback, 40 users, 12 items)"
    learn!(learn!(model, fill(41, 4), 11:14; weights=fill(2, 4)), 41, 15)
    @test recommend(model, 41, 1) == [16]
    @test contains(forget!(model, 41), :users, [40, 41]) == [true, false]
    @test !contains(drop_users!(model), :users, 40)
    @test contains(model, :items, "11")
    @test contains(message_of(() -> Strewn.ids(model, :user)), ":users or :items")
end

@testset "figures have their names" begin
    held_out = (1:40, 10iseven.(1:40) .+ lacked.(1:40))
    figures = evaluate(fit(Recommender, USERS, ITEMS), held_out...; k=1)
    @test figures.users === 40
    @test figures.recall == figures.ndcg == 1 > figures.popular_recall == figures.popular_ndcg
    @test isnan(figures.rmse) && isnan(figures.baseline_rmse)

    stars(items) = 1 .+ 4iseven.(items)
    rated = fit(Recommender, USERS, ITEMS, stars(ITEMS))
    errors = predict(rated, held_out...) .- stars(held_out[2])
    figures = evaluate(rated, held_out..., stars(held_out[2]))
    @test figures.rmse ≈ sqrt(mean(abs2, errors)) atol = 1e-4
    @test figures.baseline_rmse ≈ 2 atol = 0.1
end

@testset "features give answers for items with no events" begin
    item_features = [item => (item > 10 ? :loud : :quiet, "music") for item in [unique(ITEMS); 7]]
    model = fit(Recommender, USERS, ITEMS; item_features, user_features=Dict(1 => "odd"))
    learn_features!(model, :items, Dict(17 => :loud))
    @test recommend(model, 1:2, 1; candidates=[7, 17]) == [[7], [17]]
    error = failure(() -> learn_features!(model, :items, [18 => [:a, :b], 19 => [:a, missing]]))
    @test (error.position, contains(error.message, "features[2] is missing")) == (2, true)
end

@testset "rows from an iterator give the model that vectors give" begin
    ratings, weights = USERS .% 5, ITEMS ./ 4
    bytes(data...; settings...) = Strewn.save_bytes(fit(Recommender, data...; settings...))
    @test bytes(zip(USERS, ITEMS)) == bytes(USERS, ITEMS) != bytes(USERS, ITEMS; seed=1)
    @test bytes(zip(USERS, ITEMS, ratings); width=3) == bytes(USERS, ITEMS, ratings; width=3)
    named = ((; weight, item, user) for (user, item, weight) in zip(USERS, ITEMS, weights))
    @test bytes(named) == bytes(USERS, ITEMS; weights) != bytes(USERS, ITEMS)
    @test status_of(() -> bytes(zip(USERS, ITEMS, ratings, USERS))) == :shape
end

@testset "a bad row is refused by its number" begin
    for (bad, problem) in (missing => "ratings[2] is missing", NaN => "ratings[2] is")
        error = failure(() -> fit(Recommender, 1:2, 1:2, [1, bad]))
        @test (error.position, contains(error.message, problem)) == (2, true)
    end
    last = Strewn.BATCH_ROWS + 2
    error = failure(() -> fit(Recommender, 1:last, 1:last; weights=[ones(last - 1); -1]))
    @test (error.position, startswith(error.message, "fit: weights[$last] is")) == (last, true)
    @test status_of(() -> fit(Recommender, 1:3, 1:2)) == :shape
end
