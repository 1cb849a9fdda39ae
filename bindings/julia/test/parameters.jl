struct Dense
    weight::Tensor
    bias::Tensor
    activation::Function
end

mutable struct Network
    table::Tensor
    layers::Vector{Any}
    extras::Dict{Symbol,Any}
    owner::Any

    Network(table, layers, extras) = new(table, layers, extras)
end

@testset "a nested model gives each parameter once, in order" begin
    a, b, c, d, e = (trainable([Float64(value);;]) for value in 1:5)
    frozen = Tensor([0.0;;])
    layers = Any[Dense(b, c, relu), (Dense(a', frozen, tanh), (; d, b, size=3, means=[1.0]))]
    model = Network(a, layers, Dict(:more => [e, a]))
    @test parameters(model) == [a, b, c, d, e]
    model.owner = model
    @test all(map(===, parameters(model), [a, b, c, d, e]))
    @test parameters((; first=view(layers, 1:1))) == [b, c]
    @test parameters(SGD(layer.bias for layer in layers[1:1])) == [c]

    optimizer = SGD(model; learning_rate=1)
    step!(() -> sum(a + layers[2][1].weight + e), optimizer)
    @test parameters(optimizer) == [[-1;;], [2;;], [3;;], [4;;], [4;;]]
end

@testset "what is listed for an optimizer must be trainable" begin
    table, frozen = trainable(small_table()), Tensor([0.0])
    @test length(parameters(SGD((; table, head=table', again=table)))) == 1
    for model in Any[(table, frozen), (table, [1.0]), Dense(frozen, frozen, relu)]
        @test failure(() -> SGD(model)).argument == "parameters"
    end
    @test failure(() -> SGD(view(table, :, 1:2))) isa StrewnError
end

@testset "gradient takes dictionaries and vectors of layers" begin
    model = Dict(:layers => [(; weight=[2.0]), (; weight=[3.0])])
    slopes, = gradient(m -> dot(m[:layers][1].weight, m[:layers][2].weight), model)
    @test slopes == Dict(:layers => [(; weight=[3]), (; weight=[2])])
end
