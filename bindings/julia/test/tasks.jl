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
