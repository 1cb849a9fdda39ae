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

@testset "every copy of an archive keeps its metadata and what could not be read" begin
    entry(type, start) = """{"dtype":"$type","shape":[1],"data_offsets":[$start,$(start + 1)]}"""
    header = """{"__metadata__":{"by":"a"},"odd":$(entry("F8_E4M3", 0)),"b":$(entry("U8", 1))}"""
    path = joinpath(folder, "odd.safetensors")
    write(path, UInt64(sizeof(header)), header, 0x2a, 0x01)
    Strewn.save(path, Strewn.load(path); metadata=(; for_whom="b"))
    loaded = Strewn.load(path)
    for archive in (loaded, copy(loaded), deepcopy(loaded), through_serialization(loaded))
        @test collect(keys(Strewn.unreadable(archive))) == ["odd"]
        @test Strewn.metadata(archive)["by"] * Strewn.metadata(archive)["for_whom"] == "ab"
    end
end
