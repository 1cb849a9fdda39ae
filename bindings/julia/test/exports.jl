include("onnx_writer.jl")

"It adds the rows of the tables `a` and `b`."
function two_tables()
    nodes = [
        onnx_node("Gather", ["a", "x"], ["first"]), onnx_node("Gather", ["b", "x"], ["second"]),
        onnx_node("Add", ["first", "second"], ["loss"]),
    ]
    return exported(nodes, [onnx_weight("a", [1 2]), onnx_weight("b", [10 20])], 7)
end

function after_a_step(graph)
    graph = copy(graph)
    step!(graph, SGD(set_trainable!(graph, "a"); learning_rate=1), ([0, 1],); index_base=0)
    return graph([0, 1]; index_base=0)
end

@testset "an export's padding row does not learn" begin
    padded = Strewn.with_padding_row(two_tables(), "a", 1)
    @test after_a_step(padded) == [10 22]
    @test after_a_step(Strewn.with_padding_row(padded, "a", nothing)) == [10 21]
    @test failure(() -> Strewn.with_padding_row(padded, "a", -1)).argument == "row"
end

@testset "tied weights learn as one, and untied ones apart" begin
    tied = Strewn.with_tied(two_tables(), "b", "a")
    @test after_a_step(tied) == [-2 0]
    @test after_a_step(Strewn.with_untied(tied, "b")) == [1 3]
end

@testset "batch normalisation follows its batch only in training" begin
    names, outputs = ["scale", "bias", "mean", "variance"], ["loss", "next_mean", "next_variance"]
    node = onnx_node("BatchNormalization", ["x"; names], outputs, [onnx_flag("training_mode")])
    graph = exported([node], onnx_weight.(names, [[1], [0], [0], [1]]), 1)
    batch = Float32[9 11]
    @test graph(batch) ≈ [9 11]
    set_trainable!(graph, "scale")
    @test no_grad(() -> graph(batch)) ≈ [9 11]
    @test graph(batch) ≈ [-1 1]
    @test initializers(graph)["mean"] ≈ [1]
end
