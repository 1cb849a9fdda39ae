using Strewn: fit, predict

new_models() = (fit(TextClassifier, tickets()...), fit(Recommender, plays()...))

answers(model::TextClassifier) = predict(model, "my card"; k=3).probabilities[:]
answers(model::Recommender) = predict(model, [1, 1], [1, 11])

teach!(model::TextClassifier) = learn!(model, "my card", "login")
teach!(model::Recommender) = learn!(model, 1, 11)

@testset "progress rises to 1, and other tasks run meanwhile" begin
    shares, other = Float64[], @async nothing
    note(share) = push!(shares, istaskdone(other) ? share : NaN)
    fit(Recommender, plays()...; progress=note)
    @test issorted(shares) && last(shares) == 1
end

@testset "an interrupt stops a fit, which leaves nothing behind" begin
    before = (live_tensors(), Strewn.live_bytes())
    interrupt(_) = throw(InterruptException())
    @test failure(() -> fit(Recommender, plays()...; progress=interrupt)) isa InterruptException
    @test (live_tensors(), Strewn.live_bytes()) == before
end

@testset "a copy answers the same, and learns apart" begin
    for model in new_models(), duplicate in (copy, deepcopy, through_serialization)
        twin, before = duplicate(model), answers(model)
        @test answers(twin) == before
        @test answers(teach!(twin)) != before == answers(model)
    end
    for model in new_models()
        @test answers(Strewn.quantize(model)) ≈ answers(model) atol = 0.05
        @test ===(through_serialization([model, model])...)
        release!(model)
        @test endswith(repr(model), "(released)") && status_of(() -> answers(model)) == :argument
    end
end

@testset "threads see whole lessons, and the labels that they add" begin
    model = first(new_models())
    teacher = Threads.@spawn foreach(new -> learn!(model, "word$new", "label$new"), 1:30)
    is_whole(found) = !any(ismissing, found.labels) && sum(found.probabilities) ≈ 1
    ask() = all(_ -> is_whole(predict(model, "my card"; k=-1)), 1:30)
    @test all(fetch, [Threads.@spawn(ask()) for _ in 1:3])
    wait(teacher)
    @test length(Strewn.labels(model)) == 33
end

@testset "Python opens our files, and we map its files" begin
    script = """
        import strewn as sw
        classifier, recommender = sw.TextClassifier.load("0"), sw.Recommender.load("1")
        classifier.learn(["my card"], ["login"])
        recommender.learn([1], [11])
        classifier.save("0")
        recommender.save("1")
        """
    models, folder = new_models(), mktempdir()
    paths = joinpath.(folder, ("0", "1"))
    foreach(Strewn.save, paths, models)
    package = joinpath(@__DIR__, "..", "..", "python")
    run(addenv(Cmd(`python3 -c $script`; dir=folder), "PYTHONPATH" => package))
    for (model, path) in zip(models, paths)
        loaded = Strewn.load(typeof(model), path)
        @test any(endswith(path), readlines("/proc/self/maps"))
        @test answers(loaded) == answers(teach!(model))
    end
    @test status_of(() -> Strewn.load(Recommender, paths[1])) == :format
end
