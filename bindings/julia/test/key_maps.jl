@testset "strings get rows in their order, after the unknown row" begin
    words = KeyMap(split("cat naïve cat"))
    push!(words, "")
    @test words[["naïve" "dog"; "" "cat"]] == [3 1; 4 2]
    @test (words["cat"], haskey(words, "cat"), haskey(words, "dog")) == (2, true, false)
    @test contains(words, ["dog", "cat"]) == [false, true]
    @test keys(words) == ["cat", "naïve", ""]
    @test keys(words, [3]) == ["naïve"]
    @test find(words, ["cat"]; index_base=0) == [1]
    @test size(words[String[]]) == (0,)
    @test repr(words) == "KeyMap{String}(3 keys in 4 rows)"
    @test status_of(() -> words[[1]]) == :dtype
end

@testset "integers of any type are keys" begin
    users = KeyMap([10^15, -4]; reserved_rows=0)
    append!(users, [typemax(UInt64)])
    @test users[Int16[-4, -1]] == [2, 3]
    @test keys(users) == [10^15, -4, -1]
    @test isnothing(unknown_row(users))
    @test status_of(() -> users[5]) == :not_found
    @test set_unknown_row!(users, 2)[5] == unknown_row(users) == 2
    @test status_of(() -> users[[1, missing]]) == :dtype
end

@testset "a map is saved beside its table" begin
    archive = Strewn.save!(Archive(), KeyMap(["a", "b"]); prefix="words.")
    @test keys(KeyMap(Strewn.load(Strewn.save_bytes(archive)); prefix="words.")) == ["a", "b"]
end

@testset "a table grows and shrinks with its map and its optimizer" begin
    words, table = KeyMap(["a"]), Tensor(Float32[0 1]; requires_grad=true)
    optimizer = SGD(table; learning_rate=1)
    grown = add_rows!(table, Float32[7 8 9]; optimizer, key_map=words, keys=["b", "a", "c"])
    step!(() -> sum(embedding(grown, words[["c"]])), optimizer)
    @test grown == [0 1 7 8]
    @test drop_rows!(grown, words[["a"]]; optimizer, key_map=words) == [0 7 8]
    @test keys(words) == ["b", "c"]
end

@testset "several tables grow at once" begin
    tables = [Tensor(Float32[1 2]), Tensor(Float32[3, 4])]
    @test add_rows!(tables, (Float32[5;;], Float32[6])) == [[1 2 5], [3, 4, 6]]
end
