@testset "results do not depend on the number of threads" begin
    ids, values = random_integers(Int64, (10^5,), 1, 5), random_normal(Float32, (4, 10^5))
    sums = map((1, 3)) do count
        Strewn.set_num_threads(count)
        @test Strewn.num_threads() == count
        unsorted_segment_reduce(values, ids, 4)
    end
    Strewn.set_num_threads(0)
    @test sums[1] == sums[2]
end

@testset "an instruction set can be chosen" begin
    Strewn.set_simd_target(last(Strewn.simd_targets()))
    @test Strewn.simd_target() == last(Strewn.simd_targets())
    Strewn.set_simd_target(nothing)
    @test Strewn.simd_target() == first(Strewn.simd_targets())
end

@testset "devices and providers have names" begin
    @test Strewn.version() == pkgversion(Strewn)
    @test Strewn.device() == Strewn.device(Tensor(1)) == first(Strewn.backends()) == "cpu"
    @test status_of(() -> Context(; device="absent")) == :backend
    @test status_of(() -> Strewn.load_backend(joinpath(mktempdir(), "absent.so"))) == :backend
    with_context(Context()) do
        Strewn.set_device!("cpu")
        Strewn.set_provider!("cpu")
        Strewn.set_deterministic!(false)
        matmul(small_table(), small_table()')
        Strewn.synchronize()
        @test (Strewn.last_provider(), Strewn.stream()) == ("cpu", C_NULL)
        @test !Strewn.deterministic()
    end
end

@testset "memory is counted, and the cache can be returned" begin
    Strewn.reset_peak_memory()
    release!(full(UInt8, (2^22,), 0))
    counters = Strewn.memory_counters()
    @test counters.peak_bytes >= counters.live_bytes + 2^22
    Strewn.trim_memory()
    @test Strewn.memory_counters().cached_bytes < 2^22 <= counters.cached_bytes
end
