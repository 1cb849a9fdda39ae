table = small_table()

@testset "$expected" for (f, expected) in Any[
    (() -> take(table, [1 2 3; 4 1 0])) =>
        "take: indices[2, 3] is 0, outside 1:4 for dimension 2 of size (2, 4)",
    (() -> take(table, [1]; dims=3)) => "take: dims is 3, outside 1:2 for size (2, 4)",
    (() -> take(table, [1]; dims=0)) => "dims is 0, and counts from 1",
    (() -> take(table, [1.0])) => "take: indices is Float64, and must be Int32, UInt32 or Int64",
    (() -> take(table, [1]; mode=:near)) =>
        "mode is :near, and must be :raise, :clip, :wrap or :fill",
    (() -> gather_nd(table, [1 3; 2 1])) =>
        "gather_nd: indices[1, 2] is 3, outside 1:2 for dimension 1 of size (2, 4)",
    (() -> embedding_bag(table, [1, 2], [0, 1])) =>
        "embedding_bag: offsets[1] is 0, but the first offset must be 1",
    (() -> embedding(table, [1]; padding_index=9)) =>
        "embedding: padding_index is 9, outside 1:4 for a table of size (2, 4)",
    (() -> multi_embedding_bag([table, table], [[1;;], [7;;]])) =>
        "multi_embedding_bag: indices[2][1] is 7, outside 1:4",
    (() -> index_add!(table, [1], ones(Float32, 3, 1))) =>
        "index_add!: source has size (3, 1), which does not broadcast to (2, 1)",
    (() -> Tensor(table) .+ Float32[1, 2, 3]) => "add: sizes (2, 4) and (3,) do not broadcast",
    (() -> Tensor(table) * ones(Float32, 3, 5)) =>
        "matmul: sizes (2, 4) and (3, 5) cannot be multiplied",
    (() -> linear(table, ones(Float32, 3, 5))) =>
        "linear: weight has size (3, 5), and must have (2, 5)",
    (() -> reshape(Tensor(table), 3, :)) =>
        "reshape: size (3, :) does not fit the 8 elements of size (2, 4)",
    (() -> permutedims(Tensor(table), (1, 1))) =>
        "transpose: dims (1, 1) must name each dimension of size (2, 4) once",
    (() -> drop_rows!(Tensor(table), [9])) => "drop_rows: rows[1] is 9, outside 1:4",
    (() -> Adam(Tensor(table))) => "optimizer_create: parameters[1] requires no gradients",
]
    @test message_of(f) == expected
end

@testset "the user's text is never reworded" begin
    key, words = "f32 \" shape [1, 2]", KeyMap(["a"]; reserved_rows=0)
    @test occursin("keys[2] is \"$key\"", message_of(() -> words[["a", key]]))
end

@testset "missing values are refused by name" begin
    @test startswith(
        message_of(() -> take(table, [1, missing])),
        "indices has the element type Union{Missing, Int64}",
    )
end

@testset "a bad coordinate has its linear position" begin
    error = failure(() -> gather_nd(table, [1 3; 2 1]))
    @test (error.argument, error.value, error.position, error.limit) == ("indices", 3, 3, 2)
    @test sprint(showerror, error) == "StrewnError: " * error.message
end
