module SignedDistance
include(joinpath(@__DIR__, "..", "examples", "signed_distance.jl"))
end

fitted = SignedDistance.quality(SignedDistance.fit())

@testset "the field is close to the torus's, far from the surface too" begin
    @test fitted.distance_error < 0.007
    @test fitted.slope_error < 0.05
    @test fitted.right_signs > 0.995
end

@testset "the eikonal loss is what makes it a distance" begin
    without = SignedDistance.quality(SignedDistance.fit(; eikonal_weight=0))
    @test without.distance_error > 3fitted.distance_error
    @test without.slope_error > 3fitted.slope_error
end
