using Strewn: evaluate, fit, predict

const TEXTS, LABELS = tickets()
const ASKED = ["a lost card", "refund me"]

@testset "labels come back in the type that they were given" begin
    as_codes(type) = type.(indexin(LABELS, unique(LABELS)))
    for labels in (LABELS, Symbol.(LABELS), as_codes(Int64), typemax(UInt64) .- as_codes(UInt64))
        model = fit(TextClassifier, TEXTS, labels)
        @test predict(model, ASKED)::typeof(labels) == labels[1:2]
        @test predict(model, ASKED[1]) == labels[1]
        @test issetequal(Strewn.labels(model), labels)
        @test predict(Strewn.load(TextClassifier, Strewn.save_bytes(model)), ASKED) == labels[1:2]
    end
    @test predict(fit(TextClassifier, TEXTS, as_codes(UInt8)), ASKED) == [1, 2]
end

@testset "the best k have a column for each text, at any index base" begin
    model = fit(TextClassifier, TEXTS, LABELS)
    for base in 0:1
        found = with_index_base(() -> predict(model, ASKED; k=-1), base)
        @test found.labels[1, :] == LABELS[1:2]
        @test sum(found.probabilities; dims=1) ≈ [1 1]
        @test with_index_base(() -> predict(model, ASKED), base) == LABELS[1:2]
    end
    best = predict(model, ASKED[1]; k=1).probabilities[1]
    @test ismissing(predict(model, ASKED[1]; k=2, threshold=best).labels[2])
    @test ismissing(predict(model, "nothing known"; threshold=0.99))
    @test predict(model, String[]) == []
    @test repr(model) == "TextClassifier(3 labels)"
end

@testset "collections of labels make a multi-label model" begin
    texts = [TEXTS; fill("my card and a refund", 6); fill("good morning", 6)]
    labels = [tuple.(LABELS); fill(Set(["cards", "refunds"]), 6); fill([], 6)]
    model = fit(TextClassifier, texts, labels)
    @test sort.(predict(model, texts[[1, 19, 25]])) == [["cards"], ["cards", "refunds"], []]
    @test evaluate(model, texts, labels).accuracy == 1
    @test repr(model) == "TextClassifier(3 labels, any number for a text)"
    error = failure(() -> learn!(model, ASKED, [["cards", "login"], ["cards", ""]]))
    @test (error.position, contains(error.message, "labels[2] is empty")) == (2, true)
end

@testset "it learns new labels, and counts those that it lacks" begin
    model = fit(TextClassifier, TEXTS, Symbol.(LABELS))
    figures = evaluate(model, [ASKED; "parcel"; "card"], [:cards, :refunds, :post, :cards])
    @test figures[(:texts, :unknown, :accuracy)] === (; texts=4, unknown=1, accuracy=0.75)
    @test predict(model, "where is my parcel") != :post
    foreach(_ -> learn!(model, "where is my parcel", "post"), 1:10)
    @test predict(model, "where is my parcel") == :post
end

@testset "rows from an iterator give the model that vectors give" begin
    expected = Strewn.save_bytes(fit(TextClassifier, TEXTS, LABELS; seed=3))
    channel = Channel(out -> foreach(row -> put!(out, row), TEXTS .=> LABELS))
    for rows in (channel, ((; label, text) for (text, label) in zip(TEXTS, LABELS)))
        @test Strewn.save_bytes(fit(TextClassifier, rows; seed=3)) == expected
    end
    @test Strewn.save_bytes(fit(TextClassifier, TEXTS, LABELS; seed=3, epochs=1)) != expected
    @test contains(message_of(() -> fit(TextClassifier, TEXTS)), "rows[1] is not (text, label)")
end

@testset "a bad row is refused by its number, and nothing is learned" begin
    model = fit(TextClassifier, TEXTS, LABELS)
    before = Strewn.save_bytes(model)
    for (texts, labels, problem) in (
        (["tea", missing], ["new", "cards"], "texts[2] is missing"),
        (ASKED, ["new", missing], "labels[2] is missing"),
        (ASKED, Any["new", 1.5], "labels[2] is a Float64"),
        (ASKED, ["new", ""], "labels[2] is empty"),
    ), attempt in (learn!, (_, columns...) -> fit(TextClassifier, columns...))
        error = failure(() -> attempt(model, texts, labels))
        @test (error.position, contains(error.message, problem)) == (2, true)
    end
    @test contains(message_of(() -> learn!(model, ASKED, ["new"])), r"\d rows")
    @test Strewn.save_bytes(model) == before
end

@testset "an embedder's table starts a model, and hashed features feed a bag" begin
    model = fit(TextClassifier, TEXTS, LABELS; embedder=Embedder(MODEL2VEC))
    @test predict(model, ASKED) == LABELS[1:2]
    @test Strewn.save_bytes(model) != Strewn.save_bytes(fit(TextClassifier, TEXTS, LABELS))
    (; ids, offsets) = Strewn.hash_texts(["tea", "", "tea"], 1)
    @test all(==(1), Array(ids)) && Array(offsets) == [0, 1, 1] .* (length(ids) ÷ 2) .+ 1
    @test length(Strewn.hash_texts("teapot", 9; char_grams=true).ids) > length(ids)
end
