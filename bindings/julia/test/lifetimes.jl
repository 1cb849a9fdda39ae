is_released(object) = occursin("released", repr(object))

@testset "use after release is an error, and a second release is none" begin
    table = Tensor(small_table(); requires_grad=true)
    for (object, uses) in Any[
        Adam(table) => (step!, learning_rate),
        Archive() => (length, archive -> archive["a"]),
        KeyMap(["a"]) => (row_count, map -> map["a"]),
        capture(relu, (; x=[1.0])) => (graph -> graph([1.0]), Strewn.nodes),
        table => (size, Array, relu, share, tensor -> concat([small_table(), tensor])),
    ]
        release!(object)
        release!(object)
        @test all(use -> occursin("was released", message_of(() -> use(object))), uses)
    end
end

@testset "a scope releases all but what it returns or keeps" begin
    made = Tensor[]
    make() = last(push!(made, full(Float32, (1,), length(made))))
    scope() do
        make()
        keep(make())
        inner = scope(() -> (make(); (make(), make())))
        Dict(:nested => (; list=[inner[2]]))
    end
    @test is_released.(made) == [true, false, true, true, false]
    @test made[5] == [4]
end

@testset "a scope releases after an error too" begin
    made = Ref{Tensor}()
    @test_throws DomainError scope(() -> (made[] = Tensor(1); sqrt(-1)))
    @test is_released(made[])
end

@testset "training steps and failed calls leave nothing behind" begin
    table = Tensor(small_table(); requires_grad=true)
    optimizer = Adam(table)
    train() = release!(step!(() -> mean(abs2, table[:, [1, 2]] .- 1), optimizer))
    train()
    before = live_tensors()
    GC.enable(false)
    for _ in 1:5
        train()
        failure(() -> index_add(table, [9], 1))
    end
    after = Strewn.memory_counters().live_tensors
    GC.enable(true)
    @test after == before
end

@testset "at the memory limit, garbage is collected before a call fails" begin
    GC.gc()
    Strewn.set_memory_limit(Strewn.memory_counters().live_bytes + 20 * 2^20)
    try
        @test all(_ -> length(full(UInt8, (2^23,), 0)) == 2^23, 1:4)
        @test status_of(() -> full(UInt8, (2^25,), 0)) == :memory
    finally
        Strewn.set_memory_limit(0)
    end
end

@testset "5,000 discarded results of 1 MiB keep the process under 500 MB" begin
    program = joinpath(@__DIR__, "discard_results.jl")
    peak = readchomp(`$(Base.julia_cmd()) --project=$(Base.active_project()) $program`)
    @test parse(Int, peak) < 500_000_000
end

@testset "what an optimizer or a graph adopts in a scope outlasts it" begin
    words, table = KeyMap(["a"]), Ref(trainable(Float32[0 1]))
    optimizer, bias = SGD(table[]; learning_rate=1), Ref{Tensor}()
    graph = capture(ids -> table[][:, ids], (; ids=[1]); parameters=(; table=table[]))
    scope() do
        table[] = add_rows!(table[], 5; optimizer, key_map=words, keys=["b"])
        table[] = drop_rows!(table[], [2]; optimizer, key_map=words)
        bias[] = trainable(Float32[0])
        add_group!(optimizer, SGD, bias[]; learning_rate=1)
        set_initializer!(graph, "table", Tensor(Float32[7 8]))
        nothing
    end
    step!(() -> sum(table[][:, words[["b"]]] .+ bias[]), optimizer)
    @test (table[], bias[], graph([2])) == ([0 4], [-1], [8;;])
end
