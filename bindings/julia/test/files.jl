folder = mktempdir()

@testset "a $format file keeps its tensors" for format in (:safetensors, :npz)
    path = joinpath(folder, "modèle.$format")
    Strewn.save(path, (; table=small_table(), ids=Tensor([1, 2])); metadata=Dict("by" => "é"))
    archive = Strewn.load(path)
    @test Dict(name => Array(tensor) for (name, tensor) in archive) ==
        Dict("table" => small_table(), "ids" => [1, 2])
    @test Strewn.metadata(archive) == Dict("by" => "é")
    @test Strewn.source_format(archive) == format
    @test isempty(Strewn.unreadable(archive))
end

@testset "a file has C's shape, over the same bytes" begin
    path = joinpath(folder, "table.npy")
    Strewn.save(path, small_table())
    @test occursin("'fortran_order': False, 'shape': (4, 2", read(path, String))
    @test reinterpret(Float32, read(path)[(end - 31):end]) == 1:8
    @test Strewn.load(read(path))["arr_0"] == small_table()
end

@testset "a mapped tensor is read-only" begin
    path = joinpath(folder, "mapped.safetensors")
    Strewn.save(path, (; table=small_table()))
    table = Strewn.load(path; mapped=true)[:table]
    @test Strewn.is_read_only(table) && table == small_table()
    @test status_of(() -> fill!(table, 0)) == status_of(() -> share(table)) == :read_only
end

@testset "an archive is a dictionary" begin
    archive = Archive()
    archive["a"] = [1.0]
    @test (length(archive), haskey(archive, :a), get(archive, "b", 0)) == (1, true, 0)
    @test status_of(() -> archive["b"]) == :not_found
end

@testset "a missing or damaged file is named" begin
    path = joinpath(folder, "rows [1] f32")
    @test status_of(() -> Strewn.load(path)) == :io
    write(path, "no tensors")
    @test status_of(() -> Strewn.load(path)) == status_of(() -> load_graph(path)) == :format
    @test occursin(path, message_of(() -> Strewn.load(path)))
end

function through_serialization(value)
    buffer = IOBuffer()
    serialize(buffer, value)
    return deserialize(seekstart(buffer))
end

@testset "$duplicate copies values, not pointers" for duplicate in (deepcopy, through_serialization)
    table = Tensor(small_table(); requires_grad=true)
    graph = capture(ids -> embedding(table, ids), (; ids=[1]); parameters=(; table))
    original = (; table, graph, words=KeyMap(["a"]), archive=Archive((; table)))
    copied = duplicate(original)
    @test status_of(() -> duplicate(SGD(table))) == :argument
    no_grad(() -> fill!(table, 0))
    foreach(release!, original)
    @test copied.table == copied.archive["table"] == small_table()
    @test requires_grad(copied.table) && length(parameters(copied.graph)) == 1
    @test copied.graph(copied.words[["a"]]) == [3; 4;;]
end
