function pooling_graph(table=Tensor(small_table(); requires_grad=true))
    return capture((; ids=[1, 2], offsets=[1]); parameters=(; table)) do ids, offsets
        (; bags=2 .* embedding_bag(table, ids, offsets) .+ Float32[0, 1])
    end
end

@testset "a capture runs on other inputs, by place or by name" begin
    graph = pooling_graph()
    @test graph([4, 1, 1], [1, 2]) == [14 4; 17 9]
    @test run(graph, (; offsets=[1], ids=[3]))["bags"] == [10; 13;;]
    @test repr(graph) == "Graph(ids, offsets -> bags; index_base=1)"
    @test status_of(() -> graph([1])) == status_of(() -> run(graph, (; id=[1]))) == :argument
    @test failure(() -> graph([1, 5], [1])).position == 2
end

@testset "a graph is saved with its metadata and key maps" begin
    graph, path = pooling_graph(), joinpath(mktempdir(), "model.onnx")
    Strewn.set_metadata!(set_key_map!(graph, "words", KeyMap(["a"])), "by", "Julia")
    Strewn.save(path, graph)
    for loaded in (load_graph(path), load_graph(path; mapped=true), load_graph(read(path)))
        @test loaded(key_map(loaded, "words")[["a"]], [1]) == [6; 9;;]
        @test Strewn.metadata(loaded)["by"] == "Julia"
        @test Strewn.key_map_names(loaded) == ["words"]
    end
end

@testset "a graph that counts from 0 is never given Julia's indices by mistake" begin
    table = Tensor(small_table())
    graph = with_index_base(() -> capture(ids -> embedding(table, ids), (; ids=[0])), 0)
    @test failure(() -> graph([1])).argument == "index_base"
    @test graph([1]; index_base=0) == [3; 4;;]
    @test failure(() -> graph([0, 4]; index_base=0)).position == 2
end

@testset "a graph lists its inputs, outputs and nodes" begin
    graph = capture(x -> relu(x)', (; x=small_table()); sizes=(; x=(2, :)))
    input = only(Strewn.inputs(graph))
    @test (input.name, input.eltype, input.size[1]) == ("x", Float32, 2)
    @test only(Strewn.outputs(graph)).name == "output"
    @test [node.operator for node in Strewn.nodes(graph)] == ["relu", "transpose"]
    @test first.(Strewn.profile(graph, (small_table(),))) == Strewn.plan(graph)
    @test Strewn.set_schedule!(graph, :side_by_side)(Float32[-1; 1;;]) == [0 1]
    @test status_of(() -> graph(ones(Float32, 3, 1))) == :shape
end

@testset "a copy is trained while the original serves" begin
    table = Tensor(small_table())
    graph = capture(ids -> (; loss=sum(table[:, ids])), (; ids=[1]); parameters=(; table))
    trained = set_trainable!(copy(graph), "table")
    optimizer = SGD(parameters(trained); learning_rate=1)
    @test step!(trained, optimizer, (; ids=[2]))["loss"] == 7
    @test (trained([2]), graph([2])) == (5, 7)
    @test set_initializer!(graph, "table", initializers(trained)["table"])([2]) == 5
end

@testset "a graph's dropout follows Random.seed!" begin
    weights = Tensor(ones(64); requires_grad=true)
    graph = capture(x -> dropout(x .* weights, 0.5), (; x=ones(64)))
    draws = map(seed -> (Random.seed!(seed); Array(graph(ones(64)))), (1, 1, 2))
    @test draws[1] == draws[2] != draws[3]
end

@testset "a capture that reads a value fails, and ends" begin
    @test status_of(() -> capture(x -> x .* sum(x)[], (; x=[1.0]))) == :argument
    @test !Strewn.capturing()
end

@testset "only an export takes another choice for fine-tuning" begin
    graph = pooling_graph()
    @test status_of(() -> Strewn.with_padding_row(graph, "table", 0)) == :argument
    @test status_of(() -> Strewn.with_tied(graph, "table", "table")) == :argument
    @test status_of(() -> Strewn.with_untied(graph, "absent")) == :not_found
end

@testset "a loaded graph serves, with no history, until its parameters are asked for" begin
    weights, x = trainable(ones(64)), ones(64)
    captured = capture(x -> dropout(x .* weights, 0.5), (; x))
    graph = load_graph(Strewn.save_bytes(captured))
    serves(graph) = graph(x) == x && !requires_grad(graph(x))
    @test serves(deepcopy(graph)) && serves(through_serialization(graph)) && serves(graph)
    @test length(parameters(graph)) == 1
    for training in (graph, deepcopy(graph), through_serialization(captured))
        @test any(iszero, training(x)) && requires_grad(training(x))
        @test no_grad(() -> serves(training))
    end
end

@testset "a size that a capture reads is fixed, and no other" begin
    x = ones(1, 2, 3)
    graph = capture(x -> sum(x) / size(x, 3), (; x))
    @test graph(ones(2, 2, 3)) == 4
    @test status_of(() -> graph(ones(1, 2, 4))) == :shape
    free = capture(x -> std(dropdims(x; dims=1)'; dims=2) .+ mean(view(x, 1, 1, :)), (; x))
    @test free(ones(1, 2, 5)) == ones(5, 1)
    inner = capture(x -> (y = relu(x); sum(y) / size(y, 3)), (; x))
    @test endswith(
        message_of(() -> inner(ones(1, 2, 4))),
        "size (1, 2, 4) has extent 4 along dimension 3, and the graph takes 3, since the " *
        "capture read that size: leave a size that varies to `:` or to an operator",
    )
end

@testset "a capture refuses the calls of another task, which it would miss" begin
    error = failure(() -> capture(x -> fetch(Threads.@spawn relu(x)), (; x=[1.0])))
    @test error.task.result.status == :argument
end
