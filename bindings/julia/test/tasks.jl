in_tasks(f, count=8) = fetch.([Threads.@spawn f(task) for task in 1:count])

@testset "tasks that take turns keep their own errors, recording and scopes" begin
    table = Tensor(small_table(); requires_grad=true)
    function lookups(task)
        return all(1:5) do _
            scope() do
                rows = isodd(task) ? no_grad(() -> (yield(); table[:, [2]])) : table[:, [2]]
                error = failure(() -> (yield(); embedding(table, [10 + task])))
                error.value == 10 + task && requires_grad(rows) == iseven(task) && rows == [3; 4;;]
            end
        end
    end
    @test all(in_tasks(lookups))
end

@testset "each task has its own pending gradients" begin
    table = Tensor(zeros(1, 8); requires_grad=true)
    pending = in_tasks() do task
        backward!(embedding(table, [task]))
        yield()
        argmax(vec(Array(pending_grad(table))))
    end
    @test pending == 1:8
    @test isnothing(pending_grad(table))
end

@testset "tasks share an optimizer, and no step is lost" begin
    table = Tensor(zeros(1, 2); requires_grad=true)
    optimizer = SGD(table; learning_rate=1)
    in_tasks(_ -> foreach(_ -> step!(() -> sum(embedding(table, [1])), optimizer), 1:100))
    @test table == [-800 0]
end

@testset "tasks share a graph and a key map" begin
    table, users = Tensor(reshape(1.0:9.0, 1, :)), KeyMap{Int64}()
    graph = capture(ids -> embedding(table, ids), (; ids=[1]))
    rows = in_tasks() do task
        push!(users, 100task)
        only(unique(graph(users[[100task]])[] for _ in 1:100))
    end
    @test sort(rows) == 2:9
end

@testset "a context carries gradients to another task, and serves one at a time" begin
    table, context = Tensor([0.0]; requires_grad=true), Context()
    in_tasks(_ -> with_context(() -> backward!(2table), context), 1)
    with_context(context) do
        @test pending_grad(table) == [2]
        @test in_tasks(_ -> status_of(() -> with_context(identity, context)), 1) == [:argument]
    end
end

@testset "a release or a collection on another thread never breaks a call" begin
    ids = Tensor(ones(Int, 10_000))
    for _ in 1:3
        table = share(ones(Float32, 64, 1))
        function use_or_release(task)
            task == 3 && return (GC.gc(false); release!(table); true)
            error = failure() do
                while sum(embedding(table, ids)) == 640_000
                    yield()
                end
            end
            return occursin("was released", error.message)
        end
        @test all(in_tasks(use_or_release, 4))
    end
end

@testset "a step applies the gradients of other tasks, also of those that are collected" begin
    weights = trainable([0.0])
    optimizer = SGD(weights; learning_rate=1)
    function gather_gradients()
        Threads.@threads for _ in 1:4
            backward!(sum(weights))
        end
    end
    gather_gradients()
    GC.gc(false)
    gather_gradients()
    step!(optimizer)
    @test weights == [-8]
    gather_gradients()
    backward!(sum(weights))
    clear_grad!(optimizer)
    step!(optimizer)
    @test weights == [-8]
end

@testset "a loss may be computed by several tasks, and second derivatives too" begin
    @test gradient(x -> sum(in_tasks(task -> task * x, 3)), 1.0) == (6,)
    @test gradient(x -> sum(in_tasks(_ -> only(gradient(y -> y^3, x)), 2)), 2.0) == (24,)
end

@testset "a task takes over no_grad and the index base" begin
    table = trainable(small_table())
    look_up() = only(in_tasks(_ -> embedding(table, [1]), 1))
    @test !requires_grad(no_grad(look_up)) && requires_grad(look_up())
    @test with_index_base(look_up, 0) == [3; 4;;]
end

@testset "tasks, scopes and contexts draw numbers of their own, which Random.seed! repeats" begin
    draw(_=0) = scope(() -> random_normal(Float64, ())[])
    draws() = (Random.seed!(1); [in_tasks(draw); draw(); draw(); with_context(draw, Context())])
    @test allunique(draws()) && draws() == draws()
end

@testset "readers and saves beside a trainer see whole steps" begin
    table = trainable(zeros(Float32, 64, 128))
    optimizer = SGD(table; learning_rate=1)
    graph = capture(ids -> embedding(table, ids), (; ids=[1]))
    trainer = Threads.@spawn foreach(_ -> step!(() -> sum(table), optimizer), 1:200)
    function reads_whole_steps(task)
        while true
            finished = istaskdone(trainer)
            seen = no_grad() do
                task == 1 && return graph([1, 128])
                return Strewn.load(Strewn.save_bytes(Archive((; table))))["table"]
            end
            allequal(Array(seen)) || return false
            finished && return seen[1] == -200
            yield()
        end
    end
    @test all(in_tasks(reads_whole_steps, 2))
end
