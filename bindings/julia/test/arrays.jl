@testset "$T goes in and comes out" for T in (Float64, Float16, Int8, UInt8, Int32, UInt32, Bool)
    array = rand(T, 2, 3)
    tensor = Tensor(array)
    @test (eltype(tensor), size(tensor), strides(tensor)) == (T, (2, 3), (1, 2))
    @test Array(tensor)::Matrix{T} == Array(share(array)) == array
end

@testset "numbers, ranges, bits and conversions" begin
    @test Tensor(2.5)[] === 2.5
    @test Tensor(2^62 + 1)[] === 2^62 + 1
    @test Array(Tensor(1:3, Float32))::Vector{Float32} == 1:3
    @test Array(Tensor([1.5, 2], Strewn.BFloat16))::Vector{Float32} == [1.5, 2]
    @test Tensor(trues(2)) == [true, true]
    @test size(Tensor(zeros(0, 3))) == (0, 3)
    @test status_of(() -> Vector(Tensor(small_table()))) == :shape
    @test status_of(() -> Tensor(zeros(ntuple(_ -> 1, 9)))) == :shape
end

@testset "indexing is Julia's" begin
    array = rand(Float32, 3, 4)
    tensor = Tensor(array)
    for indices in Any[
        (2, 3), (:, [4, 1, 4]), ([3, 1], [1 2; 3 4]), (3:-1:1, 2:2:4), (2:1, :), (5,),
        ([true, false, true], :), (array .> 0.5,), (CartesianIndex(3, 2),),
    ]
        @test tensor[indices...] == array[indices...]
    end
    @test tensor[end, end - 1] == array[3, 3]
    @test tensor[tensor .> 0.5] == array[array .> 0.5]
    @test_throws BoundsError tensor[0, 1]
    @test_throws BoundsError tensor[:, 2:5]
    @test status_of(() -> tensor[:, [5]]) == :index
end

@testset "assignment and views are Julia's" begin
    array = small_table()
    tensor = Tensor(array)
    for target in (array, tensor)
        target[1, 2] = 0
        target[:, [4, 1]] = Float32[1 2; 3 4]
        target[2, 2:3] .+= 10
        target[target .> 15] .= -1
        view(target, :, 4) .*= 2
    end
    @test tensor == array == [2 0 5 2; 4 14 -1 6]
    fill!(tensor[:, 1:2], 9)
    @test tensor == array
end

@testset "dots broadcast along Julia's dimensions" begin
    array, column = small_table(), Float32[1, 2]
    for f in (
        x -> x .* column .+ 1, x -> 2 ./ x .- x .^ 2, x -> max.(x, 3), x -> clamp.(-x, -4, 0),
        x -> ifelse.((x .> 2) .& (x .!= 5), x, 0), x -> log.(sqrt.(x)), x -> Float64.(x) / 2,
    )
        @test f(Tensor(array)) ≈ f(array)
    end
    @test relu.(Tensor([-1.0, 2])) == [0, 2]
    @test eltype(Tensor(array) .* 0.5) == Float32
    @test status_of(() -> Tensor(array) + column) == :shape
    @test status_of(() -> atan.(Tensor(array))) == :argument
end

@testset "array functions are Julia's" begin
    array = rand(Float32, 2, 3, 4)
    for f in (
        sum, norm, x -> mean(abs2, x; dims=(1, 3)), x -> maximum(x; dims=2), x -> prod(x; dims=4),
        x -> permutedims(x, (3, 1, 2)), x -> reshape(x, :, 4)', x -> reverse(x; dims=2),
        x -> sort(x; dims=3, rev=true), x -> cumsum(x; dims=2), x -> [x; x], x -> [vec(x) vec(x)],
        x -> stack([x, x]), x -> dropdims(minimum(x; dims=1); dims=1), x -> argmax(vec(x)),
        x -> invperm(sortperm(vec(x))), x -> dot(x, x), x -> max(log(sum(x))^2, 1), zero,
        x -> repeat(x; inner=(2, 1, 1), outer=(1, 2, 1, 2)), x -> [x;;; x], x -> maximum(abs, x),
    )
        @test f(Tensor(array)) ≈ f(array)
    end
    @test 0 < sum(Tensor(array)) <= 24
    @test status_of(() -> exp(Tensor(array))) == :shape
end

@testset "a tensor shows its size, type and elements" begin
    tensor = Tensor(Float32[1 2]; requires_grad=true)
    @test repr("text/plain", tensor) == "1×2 Tensor of Float32, with gradients:\n 1.0  2.0"
    @test repr(Tensor(1.5)) == "0-dimensional Tensor of Float64: 1.5"
    release!(tensor)
    @test repr("text/plain", tensor) == "released Tensor"
end
