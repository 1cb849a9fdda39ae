@testset "gradient takes arrays, numbers and tensors" begin
    slopes = gradient((x, y, z) -> sum(x .^ 2 .* y) + z, [1.0, 2.0], 3, Tensor(1.0))
    @test slopes == ([6, 12], 5, 1)
    value, (slope,) = value_and_gradient(table -> sum(table[:, [4, 4]]), small_table())
    @test (value, slope) == (30, [0 0 0 2; 0 0 0 2])
end

@testset "a model's gradient has its form" begin
    model = (; layers=[Tensor([2.0]), Tensor([3.0])], bias=[1.0], unused=1.0)
    slopes, = gradient(m -> sum(m.layers[1] .* m.layers[2] .+ m.bias), model)
    @test slopes == (; layers=[[3], [2]], bias=[1], unused=0)
end

@testset "gradient changes neither its arguments nor what is pending" begin
    constant, parameter = Tensor([2.0]), Tensor([3.0]; requires_grad=true)
    @test gradient((a, b) -> sum(a .* b .* parameter), constant, parameter) == ([9], [6])
    @test !requires_grad(constant)
    @test isnothing(pending_grad(parameter))
end

@testset "gradients nest, without confusing their variables" begin
    @test gradient(x -> only(gradient(y -> y^3, x)), 2.0) == (12,)
    @test gradient(x -> x * only(gradient(y -> x + y, x)), 1.0) == (1,)
    @test !requires_grad(only(gradient(y -> y^3, 2.0)))
end

@testset "a loss must be a tensor of one element" begin
    @test status_of(() -> gradient(x -> x .* 2, [1.0, 2.0])) == :autograd
    @test status_of(() -> gradient(x -> sum(Array(x)), [1.0, 2.0])) == :autograd
    @test status_of(() -> gradient(identity, "text")) == :argument
end

@testset "pending gradients add up until they are cleared" begin
    table = Tensor(small_table(); requires_grad=true)
    backward!(embedding(table, [2]), Float32[1; 2;;])
    @test backward!(() -> sum(embedding(table, [2, 3]))) == 18
    @test pending_grad(table) == [0 2 1 0; 0 3 1 0]
    clear_grad!(table)
    @test isnothing(pending_grad(table))
end

@testset "no_grad records nothing, and ends with an error too" begin
    parameter = Tensor([1.0]; requires_grad=true)
    @test !requires_grad(no_grad(() -> 2parameter))
    @test no_grad(() -> gradient(sum, [1.0])) == ([1],)
    @test_throws DomainError no_grad(() -> sqrt(-1))
    @test Strewn.recording()
    @test status_of(() -> parameter .= 2) == :autograd
    no_grad(() -> parameter .-= 3)
    @test parameter == [-2]
end
