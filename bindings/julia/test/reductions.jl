@testset "statistics are Julia's" begin
    array = rand(3, 4) .+ 1e6
    tensor = Tensor(array)
    for f in Function[var, std], dims in Any[:, 2, (1, 2)], corrected in (true, false)
        @test f(tensor; dims, corrected) ≈ f(array; dims, corrected)
    end
    @test var(tensor; mean=1e6) ≈ var(array; mean=1e6)
    @test std(Tensor([1, 3])) ≈ √2
    @test mean(Tensor([true, false])) == 0.5
    @test isnan(var(Tensor([1.0]))) && isnan(std(Tensor(Float64[])))
    @test std(Tensor(Float16[-300, 0, 300])) == norm(Tensor(Float16[300])) == 300
end

@testset "statistics have gradients, also where nothing varies" begin
    @test gradient(var, [1.0, 2.0, 6.0])[1] ≈ [-2, -1, 3]
    @test gradient(std, [1.0, 2.0, 6.0])[1] ≈ [-2, -1, 3] ./ 2√7
    @test gradient(std, [2.0, 2.0]) == gradient(norm, [0.0, 0.0]) == ([0, 0],)
end

@testset "$f is Julia's" for f in Function[any, all, count]
    array = [0.1 0.7 0.9; 0.2 0.4 0.8]
    tensor = Tensor(array)
    for limit in (0.0, 0.5, 1.0)
        @test f(tensor .> limit) === f(>(limit), tensor) === f(>(limit), array)
        by_column = f(>(limit), array; dims=1)
        @test f(tensor .> limit; dims=1) == f(>(limit), tensor; dims=1) == by_column
    end
    @test f(Tensor(Bool[])) === f(Bool[])
    @test status_of(() -> f(tensor)) == :dtype
end

@testset "$find is Julia's" for (find, locate) in Any[(findmax, argmax), (findmin, argmin)]
    for array in ([1.0 5 5; 1 0 2], [0.0 NaN; -0.0 NaN]), dims in Any[:, 1]
        value, place = find(Tensor(array); dims)
        @test isequal((dims == 1 ? Array(value) : value[], place), find(array; dims))
        @test locate(Tensor(array)) == locate(array)
    end
    @test find(abs, Tensor([-3.0, 1.0, 2.0])) == find(abs, [-3.0, 1.0, 2.0])
    slope, = gradient(x -> first(find(x)), [2.0, 1.0, 3.0])
    @test slope == (1:3 .== locate([2.0, 1.0, 3.0]))
end

@testset "a quantised table counts as its numbers, not as its bytes" begin
    array = Float32[0 4; 51 4; 255 4]
    table = quantize_rows(array, 8)
    @test std(table) ≈ std(array)
    @test findmax(table) == findmax(array) && count(>(3), table) == 5
    @test repeat(table, 2) == repeat(array, 2)
end
