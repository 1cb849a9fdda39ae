descend!(optimizer, table) = step!(() -> sum(abs2, embedding(table, [1, 3])), optimizer)

@testset "$Algorithm changes only the columns that were looked up" for Algorithm in
    (SGD, Adagrad, RowwiseAdagrad, Adam, AdamW)

    array = small_table()
    table = share(array; requires_grad=true)
    @test descend!(Algorithm(table; learning_rate=0.1), table) == 66
    @test all(array[:, [1, 3]] .< [1 5; 2 6])
    @test array[:, [2, 4]] == [3 7; 4 8]
end

@testset "groups have their own algorithms and rates" begin
    a, b = Tensor([0.0]; requires_grad=true), Tensor([0.0]; requires_grad=true)
    optimizer = add_group!(SGD((; a); learning_rate=1), Adam, [b]; learning_rate=0.5)
    step!(() -> 3sum(a + b), optimizer)
    @test a == [-3] && b ≈ [-0.5]
    set_learning_rate!(optimizer, 0.25, 2)
    @test repr(optimizer) == "Optimizer{:sgd}(learning_rate=1.0, 0.25)"
    @test learning_rate(set_learning_rate!(optimizer, 2), 2) == 2
    @test status_of(() -> learning_rate(optimizer, 3)) == :argument
end

@testset "clip_norm scales the gradient" begin
    weights = Tensor([0.0, 0.0]; requires_grad=true)
    step!(() -> dot(weights, [3.0, 4.0]), SGD(weights; learning_rate=1, clip_norm=1))
    @test weights ≈ [-0.6, -0.8] atol = 1e-6
end

@testset "another algorithm's setting, or an array, is refused" begin
    table = Tensor(small_table(); requires_grad=true)
    @test failure(() -> Adam(table; momentum=0.9)).argument == "momentum"
    @test failure(() -> Adam([small_table()])).argument == "parameters"
end

@testset "training goes on from a checkpoint, bit for bit" begin
    table = Tensor(small_table(); requires_grad=true)
    optimizer = Adam(table; learning_rate=0.1)
    descend!(optimizer, table)
    checkpoint = Strewn.load(Strewn.save_bytes(save_state!(Archive((; table)), optimizer)))
    restored = requires_grad!(checkpoint["table"])
    descend!(load_state!(Adam(restored), checkpoint), restored)
    descend!(optimizer, table)
    @test restored == table
end

@testset "a gradient that is not finite is named from 1, and the next step works" begin
    a, b = trainable([0.0]), trainable([0.0])
    optimizer = SGD([a, b]; learning_rate=1)
    graph = with_index_base(() -> capture(x -> sum(a + x .* b), (; x=[1.0])), 0)
    bad_step() = step!(() -> sum(a + NaN * b), optimizer)
    for error in (
        failure(bad_step), with_index_base(() -> failure(bad_step), 0),
        failure(() -> step!(graph, optimizer, ([NaN],))),
    )
        @test (error.status, error.value, error.position) == (:autograd, 1, 2)
        @test occursin("the gradient of parameter 2 of group 1 is not finite", error.message)
    end
    step!(() -> sum(a + b), optimizer)
    @test a == b == [-1]
end

@testset "a replaced table, and other settings on resuming, are named in Julia's terms" begin
    table = trainable(small_table())
    optimizer = Adam(table; beta1=0.5)
    state = save_state!(Archive(), optimizer)
    @test occursin("beta1 of group 1", message_of(() -> load_state!(Adam(table; beta1=0.6), state)))
    newer = trainable(small_table())
    @test occursin("size (2, 4) has no gradient", message_of(() -> descend!(optimizer, newer)))
    clear_grad!()
end
