const FOR_VECTORS = Function[permutedims, transpose, x -> view(x, :)]
const FOR_MATRICES = Function[
    vec, copy, zero, float, +, -, reverse, vcat, hcat, transpose, adjoint, permutedims,
    x -> permutedims(x, (1, 2)), x -> reshape(x, 1, :), x -> dropdims(reshape(x, 1, :); dims=1),
    x -> view(x, :, :), x -> view(x, size(x, 1):-2:1, :), x -> view(x, 1, :),
    x -> view(x, 1:2:length(x)), x -> x[:], x -> x[:, :], x -> x[1:1, :], x -> cat(x; dims=1),
    x -> stack([x]), x -> repeat(x, 1), x -> sum(x; dims=3), x -> convert(typeof(x), x),
    x -> Float64.(x), x -> (+).(x), x -> x .^ 1,
]

"The elements of `array` in a tensor, and whether that has gaps or another order."
function in_some_layout(array)
    layout = rand(1:3)
    layout == 1 && return Tensor(array), false
    layout == 2 && return Operators.transpose(Tensor(Operators.transpose(array))), true
    return slice(concat([array, array]), 1:size(array, 1); dims=1), true
end

@testset "functions share memory where Base's do, and a write is never lost" begin
    refused = 0
    for (count, functions) in enumerate((FOR_VECTORS, FOR_MATRICES)), f in functions, _ in 1:12
        array = rand(rand(1:3, count)...)
        tensor, is_strided = in_some_layout(array)
        part, expected = f(tensor), f(array)
        @test Array(part) == expected
        error = failure(() -> fill!(part, -1))
        if isnothing(error)
            fill!(expected, -1)
        else
            refused += 1
            @test error.status == :read_only && is_strided && Base.mightalias(expected, array)
        end
        @test Array(tensor) == array
    end
    @test refused > 0
end

@testset "a copy that stands for a view is read, and refuses every write" begin
    tensor = trainable(small_table())
    flat = vec(tensor')
    @test flat == [1, 3, 5, 7, 2, 4, 6, 8]
    @test only(grad(flat[2], [tensor])) == [0 1 0 0; 0 0 0 0]
    for write in Any[
        x -> x .= 0, x -> x[1] = 0, x -> index_add!(x, [1], 1), x -> fill!(slice(x, 1:2), 0),
        x -> fill!(detach(x), 0), share, SGD,
    ]
        @test status_of(() -> no_grad(() -> write(flat))) == :read_only
    end
    @test fill!(copy(detach(flat)), 0) == zeros(8)
    @test status_of(() -> fill!(view(detach(tensor), :, [2]), 0)) == :read_only
end

@testset "one element is a copy, also under @views" begin
    tensor = Tensor(small_table())
    element = @views tensor[2, 4]
    tensor[8] = 0
    @test element == 8 && tensor == [1 3 5 7; 2 4 6 0]
end

@testset "dropdims keeps the element type" begin
    @test eltype(dropdims(Tensor(trues(2, 1, 2)); dims=2)) == Bool
end
