const DUPLICATES = Function[deepcopy, through_serialization]

function lookup_graph(table)
    return capture(ids -> embedding(table, ids), (; ids=[1]); parameters=(; table))
end

@testset "$duplicate copies values, not pointers" for duplicate in DUPLICATES
    table = trainable(small_table())
    original = Any[table, lookup_graph(table), KeyMap(["a"]), Archive((; table))]
    copied, graph, words, archive = duplicate(original)
    @test status_of(() -> duplicate(Context())) == :argument
    no_grad(() -> fill!(table, 0))
    foreach(release!, original)
    @test copied == archive["table"] == small_table()
    @test requires_grad(copied) && length(parameters(graph)) == 1
    @test graph(words[["a"]]) == [3; 4;;]
end

@testset "$duplicate keeps ties, in any order" for duplicate in DUPLICATES
    table = trainable(small_table())
    optimizer = SGD(table; learning_rate=1, momentum=0.5)
    step!(() -> sum(table), optimizer)
    row = scope(() -> view(table, 2, 2:3)) # whose steps in between are released
    original = Any[table, table, table', row, lookup_graph(table), lookup_graph(table), optimizer]
    for order in (1:7, 7:-1:1, [5, 3, 1, 7, 2, 4, 6])
        copied = duplicate(original[order])[invperm(order)]
        first, second, turned, part, graph, other, steps = copied
        step!(() -> sum(turned), steps)
        expected = small_table() .- 2.5
        @test first === second && first == expected
        @test turned == expected' && part == expected[2, 2:3]
        @test graph(1:4) == other(1:4) == expected
        @test table == small_table() .- 1
    end
end

@testset "$duplicate keeps a graph's two names for one tensor" for duplicate in DUPLICATES
    a, b = Tensor([1.0]), Tensor([2.0])
    graph = capture(x -> x .* a .+ b, (; x=[1.0]); parameters=(; a, b))
    copied = duplicate(set_initializer!(graph, "b", a))
    fill!(initializers(copied)["a"], 5)
    @test (copied([1.0]), graph([1.0])) == ([10], [2])
end

@testset "$duplicate of an optimizer follows added rows and groups" for duplicate in DUPLICATES
    table, bias = trainable(Float32[1 2]), trainable(Float32[0])
    optimizer = add_group!(Adam(table; sparse_rule=:row_steps), SGD, bias; learning_rate=1)
    table = add_rows!(table, Float32[3;;]; optimizer)
    originals = Any[table, bias, set_learning_rate!(optimizer, 0.5, 1)]
    for (table, bias, optimizer) in (duplicate(originals), originals)
        step!(() -> sum(table[:, [3]] .+ bias), optimizer)
        @test table ≈ [1 2 2.5] && bias == [-1]
    end
end

@testset "what version 0.1 serialized still opens" begin
    function reopened(T, contents)
        stream = Serialization.Serializer(IOBuffer())
        Serialization.serialize_type(stream, T)
        serialize(stream, contents)
        return deserialize(seekstart(stream.io))
    end
    table = trainable(small_table())
    tensor = reopened(Tensor, (Strewn.save_bytes(Archive((; tensor=table))), true))
    @test tensor == table && requires_grad(tensor)
    graph = reopened(Graph, (Strewn.save_bytes(lookup_graph(table)), ["table"]))
    @test graph([2]) == [3; 4;;] && requires_grad(graph([2]))
end
