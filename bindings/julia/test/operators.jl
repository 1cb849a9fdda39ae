@testset "gathers agree with Julia's indexing" begin
    data, ids = rand(Float32, 2, 3, 4), [3 1; 2 2; 1 3]
    @test take(data, ids) == data[:, :, ids]
    @test take(data, ids; dims=2) == data[:, ids, :]
    @test take(data, 2; dims=1) == data[2, :, :]
    @test take(Float32[10, 20, 30], [6, 4]; mode=:wrap) == [30, 10]
    for mode in (:raise, :clip, :wrap, :fill)
        @test status_of(() -> take(data, [0]; mode)) == :index
    end
    @test gather_nd(data, [3 1; 4 2]) == [data[:, 3, 4] data[:, 1, 2]]
    @test gather_nd(data, findall(>(0.5), data)) == data[data .> 0.5]
    @test gather_nd(data, nonzero(data .> 0.5)) == data[data .> 0.5]
    @test mask_select(small_table(), [true, false, false, true]) == [1 7; 2 8]
    @test one_hot([2, 3], 3, Float32) == [0 0; 1 0; 0 1]
end

@testset "a ! form writes into an array, and returns it" begin
    table, out = small_table(), zeros(Float32, 2, 2)
    @test Strewn.take!(out, table, [4, 1]) === out == [7 1; 8 2]
    @test embedding!(out, table, [2, 2]) == [3 3; 4 4]
    @test embedding_bag!(out, table, [1, 2, 4], [1, 3]) == [4 7; 6 8]
    @test linear!(out, Float32[1 0; 0 1], Float32[1 2; 3 4]) == [1 3; 2 4]
    @test index_add!(table, [1, 1], 1) === table == [3 3 5 7; 4 4 6 8]
    @test index_fill!(table, [1], 0; dims=1) == [0 0 0 0; 4 4 6 8]
    @test scatter_nd!(table, [CartesianIndex(1, 3)], 9) == [0 0 9 0; 4 4 6 8]
    @test renorm_rows!(Float32[3; 4;;], [1], 1) ≈ [0.6; 0.8;;]
end

@testset "products follow Julia's order" begin
    a, b, v = rand(Float32, 2, 3), rand(Float32, 3, 4), rand(Float32, 3)
    @test Tensor(a) * b ≈ a * b
    @test a * Tensor(v) ≈ a * v
    @test Tensor(v)' * b ≈ v' * b
    @test linear(b, permutedims(a), Float32[1, 2]) ≈ a * b .+ [1, 2]
    @test row_dots(b, v) ≈ b' * v
    @test pairwise_dots(Float32[1 2 3]) == [2, 3, 6]
end

@testset "Julia's own functions reach the operators of their names" begin
    angles = Float32[0.5, -1]
    @test tan.(Tensor(angles)) ≈ tan.(angles)
    @test tan(sum(Tensor(angles))) ≈ tan(-0.5f0)
    @test gradient(x -> sum(tan.(x)), Tensor(angles))[1] ≈ sec.(angles) .^ 2
end

@testset "features come first" begin
    scores = Float32[1 0; 2 0; 4 0]
    @test softmax(scores) ≈ exp.(scores) ./ sum(exp, scores; dims=1)
    @test cross_entropy(scores, [3, 1]; ignored_label=3) ≈ log(3.0f0)
    @test top_k(scores, 1).positions == [3 1]
    @test search(scores, Float32[-1, 0, 0], 3; metric=:cosine).positions == [2, 1, 0]
    @test multi_embedding_bag((small_table(), Float32[10 20]), ([1; 2;;], [2; 2;;])) == [4; 6; 40;;]
    @test Operators.split(scores, (1, 2))[2] == [2 0; 4 0]
end

@testset "positions and offsets count from 1" begin
    groups = group_by_id([2, 1, 2], 2)
    @test (groups.offsets, groups.order) == ([1, 2, 4], [2, 1, 3])
    @test segment_reduce(Float32[1, 10, 100], groups.offsets; groups.order) == [10, 101]
    edges = edges_to_csr([1, 2, 3], [3, 3, 1], 3)
    @test aggregate(Float32[1 10 100], edges.offsets, edges.neighbors) == [100 0 11]
    @test bincount([1, 3, 3]) == [1, 0, 2]
    @test Operators.unique([7, 5, 7]).inverse == [2, 1, 2]
    @test sort(Vector(random_permutation(Int64, 4))) == 1:4
end

@testset "another program's ids can count from 0" begin
    table = Tensor(small_table())
    with_index_base(0) do
        @test embedding(table, [0]) == [1; 2;;]
        @test table[:, [1]] == [1; 2;;]
    end
    @test index_base() == 1
end

@testset "a quantised table is looked up as Float32" begin
    table = quantize_rows(Float32[0 4; 51 4; 255 4], 8)
    @test Strewn.quantization(table) == (; bits=8, width=3)
    @test embedding_bag(table, [1, 2], [1]) ≈ [4; 55; 259;;]
end

@testset "random operators follow Random.seed!, or the library's own seed" begin
    draw() = Array(random_normal(Float32, (4,)))
    Random.seed!(7)
    first, second = draw(), draw()
    Random.seed!(7)
    @test draw() == first != second
    Strewn.seed!(3)
    draw()
    state, next = Strewn.seed(), draw()
    Strewn.seed!(state)
    @test draw() == next
    Strewn.seed!(nothing)
    @test isnothing(Strewn.seed())
end
