@testset "reading a tensor whose gradient is needed is an error" begin
    for read in Any[
        Float64, Float32, Array, Vector{Float64}, collect, only, getindex, share, transfer,
        deepcopy, x -> convert(Array, x), x -> push!(Float64[], x[1]), x -> zeros(1) .= x,
        x -> fetch(Threads.@spawn failure(() -> Float64(x))) |> throw,
    ]
        @test status_of(() -> gradient(x -> (read(x); sum(x)), [2.0])) == :autograd
    end
    weights = trainable([2.0])
    @test status_of(() -> step!(() -> sum(weights) * weights[], SGD(weights))) == :autograd
    @test weights[] == 2
    for fall_back in Function[first, x -> map(sin, x), x -> [part for part in x], x -> atan.(x)]
        @test failure(() -> fall_back(weights)) isa Union{StrewnError,MethodError}
    end
end

@testset "an element, a copy and a join keep their gradients" begin
    for f in Function[
        x -> x[1] + x[2], x -> sum(Tensor(x)), x -> sum(Tensor(x, Float32)), x -> sum([1; x]),
        x -> sum([[1.0, 2.0] x]), x -> sum([x[1] 0; 0 x[2]]), x -> sum(repeat(x; inner=2)) / 2,
    ]
        @test gradient(f, [2.0, 3.0]) == ([1, 1],)
    end
    @test !requires_grad(Tensor(trainable([1.0])))
end

@testset "showing, comparing and constants need no detach" begin
    notes, constant = [], Tensor([3.0])
    slope, = gradient([1.0, 2.0]) do x
        total = sum(x)
        append!(notes, Any["$total", round(total; digits=1), detach(total)[], constant[]])
        append!(notes, Any[no_grad(() -> Array(x)), any(isnan, x), ["a", "b"][argmax(x)]])
        push!(notes, endswith(repr("text/plain", x), "2.0"))
        total > 2 && total == 3 && x ≈ [1, 2] && isfinite(total) ? 2total : total
    end
    @test notes == ["3.0", 3, 3, 3, [1, 2], false, "b", true]
    @test slope == [2, 2]
end

@testset "a task that outlasts the loss may read" begin
    weights, ended = trainable([2.0]), Base.Event()
    reader = Ref{Task}()
    backward!(() -> (reader[] = Threads.@spawn((wait(ended); weights[])); sum(weights)))
    notify(ended)
    @test fetch(reader[]) == 2
end

@testset "one element compares as a number" begin
    x = Tensor([1.0, 3.0])
    for loss in (dot(x, x), x' * x)
        @test loss < 100 && loss > 1 && loss <= 10 && 10 >= loss && isless(loss, 11)
        @test loss == 10 && 10 == loss && loss != 11 && loss ≈ 10 && !isnan(loss) && !isinf(loss)
        @test min(loss, 3) == 3 && max(3, loss) == 10 && clamp(loss, 0, 4) == 4
    end
    @test status_of(() -> x < 100) == status_of(() -> isnan(x)) == :shape
    @test_throws TypeError sum(x) .> 100 ? 1 : 2
end
