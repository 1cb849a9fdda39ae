# Learns the signed distance to a torus from points on its surface and their normals. No distance is
# ever given: the eikonal loss, which asks for a slope of 1 everywhere, fills in the rest.

using Printf: @printf
using Statistics: mean
using Strewn

const CENTRE, RING, TUBE = 0.5f0, 0.28f0, 0.12f0
const GRID = (; levels=4, base_resolution=4, growth=1.7, level_size=2^12, interpolation=:smoothstep)
const BATCH = 512
const FIRST_RADIUS = 0.2f0

function true_distance(point::AbstractVector)
    x, y, z = point .- CENTRE
    return hypot(hypot(x, y) - RING, z) - TUBE
end

"Points on the torus and their normals, each `(3, count)`."
function surface_samples(count::Int)
    around, across = 2f0π .* rand(Float32, 1, count), 2f0π .* rand(Float32, 1, count)
    outward = [cos.(around); sin.(around); zero(around)]
    normals = cos.(across) .* outward .+ sin.(across) .* Float32[0, 0, 1]
    return CENTRE .+ RING .* outward .+ TUBE .* normals, normals
end

function new_model(width::Int=32)
    inputs = 3 + 2GRID.levels
    model = (;
        table=hash_grid_table(Float32, 3, 2; GRID...),
        hidden=random_normal(Float32, (inputs, width), 0, 1),
        bias=random_normal(Float32, (width,), 0, 0.1),
        output=random_normal(Float32, (width,), 0, 0.01),
    )
    return map(requires_grad!, model)
end

lengths(vectors::Tensor) = sqrt.(row_dots(vectors, vectors) .+ 1f-12)

# The field starts as a sphere's. From a flat one, the eikonal loss would settle for folds.
"The distance at each of `points` `(3, count)`."
function distance(model::NamedTuple, points::Tensor)
    centred = points .- CENTRE
    features = [centred; hash_grid(model.table, points; GRID...)]
    hidden = linear(features, model.hidden, model.bias; activation=:tanh)
    return lengths(centred) .- FIRST_RADIUS .+ row_dots(model.output, hidden)
end

"The distances, and their gradients by the points."
function with_slopes(model::NamedTuple, points::Matrix{Float32})
    variable = share(points; requires_grad=true)
    distances = distance(model, variable)
    return distances, only(grad(distances, [variable]))
end

function fit(; steps::Int=400, eikonal_weight::Real=0.5)
    model = new_model()
    optimizer = Adam(model)
    for step in 1:steps
        set_learning_rate!(optimizer, 0.005 * (1 - (step - 1) / steps))
        surface, normals = surface_samples(BATCH)
        step!(optimizer) do
            on_surface, surface_slopes = with_slopes(model, surface)
            _, slopes = with_slopes(model, rand(Float32, 3, BATCH))
            fitting = 3mean(abs, on_surface) + squared_loss(surface_slopes, normals)
            fitting + eikonal_weight * mean(abs2, lengths(slopes) .- 1)
        end
    end
    return model
end

"Mean errors of the distance and of its slope, and the share of right signs, in the unit cube."
function quality(model::NamedTuple)
    points = rand(Float32, 3, 20_000)
    distances, slopes = with_slopes(model, points)
    learnt, truth = Vector{Float32}(distances), map(true_distance, eachcol(points))
    return (;
        distance_error=mean(abs, learnt - truth),
        slope_error=mean(abs, lengths(slopes) .- 1)[],
        right_signs=mean(sign.(learnt) .== sign.(truth)),
    )
end

if abspath(PROGRAM_FILE) == @__FILE__
    @printf("%.4f mean error of the distance, %.3f of its slope; %.4f of signs are right\n",
        quality(fit())...)
end
