@testset "a shared array and its tensor have one memory" begin
    array = small_table()
    tensor = share(array)
    @test pointer(tensor) == pointer(array)
    array[1, 1] = 0
    index_add!(tensor, [4], 1)
    @test tensor == array == [0 3 5 8; 2 4 6 9]
end

@testset "strided views are shared too" begin
    array = rand(Float32, 4, 5)
    for part in (view(array, 4:-1:1, 1:2:5), array', PermutedDimsArray(array, (2, 1)))
        @test pointer(share(part)) == pointer(part)
        @test share(part) == part
    end
end

@testset "what has no strided memory is read from a copy, and never written" begin
    picked = view(small_table(), :, [3, 1])
    @test embedding(picked, 1:1) == [5; 6;;]
    @test status_of(() -> share(picked)) == :argument
    @test status_of(() -> index_add!(picked, [1], 1)) == :argument
end

@testset "an array lives for as long as the library needs it" begin
    function lent_row()
        array = fill(1.0f0, 1000, 2)
        row = scope(() -> slice(share(array), 2:2))
        return row, WeakRef(array)
    end
    row, array = Base.invokelatest(lent_row)
    is_alive() = array.value isa Matrix # in a frame of its own, which then holds no reference
    GC.gc()
    @test Base.invokelatest(is_alive)
    @test sum(row) == 1000
    release!(row)
    foreach(_ -> GC.gc(), 1:2)
    @test !Base.invokelatest(is_alive)
end

@testset "a tensor outlasts the growth of its vector" begin
    vector = Float32[1, 2, 3]
    tensor = share(vector)
    resize!(vector, 100_000)
    GC.gc()
    @test tensor == [1, 2, 3]
end

@testset "an array over a tensor outlasts its release" begin
    tensor = full(Float32, (100, 100), 1)
    array = share(tensor)
    array[1] = 5
    @test tensor[1, 1] == 5
    @test status_of(() -> share(tensor')) == :shape
    release!(tensor)
    full(Float32, (100, 100), 2)
    @test sum(array) == 10_004
end

@testset "ids may be refilled before the backward pass" begin
    table, ids = Tensor(small_table(); requires_grad=true), [1]
    rows = embedding(table, ids)
    ids[1] = 2
    @test only(grad(rows, [table])) == [1 0 0 0; 1 0 0 0]
end

@testset "DLPack lends and takes, legacy=$legacy" for legacy in (false, true)
    tensor = Tensor(small_table())
    taken = Strewn.from_dlpack(Strewn.to_dlpack(tensor; legacy); legacy)
    @test pointer(taken) == pointer(tensor)
    @test taken == small_table()
end
