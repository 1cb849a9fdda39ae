"Whether the tensor is a parameter, or was recorded from one."
requires_grad(tensor::Tensor) = tensor_property(Raw.stw_tensor_requires_grad, tensor) != 0

"""
    requires_grad!(tensor, flag=true)

Makes a floating-point tensor a parameter, or a constant again, and returns it.
"""
function requires_grad!(tensor::Tensor, flag::Bool=true)
    call(Raw.stw_tensor_set_requires_grad, Operand(tensor, :tensor), flag)
    return tensor
end

"Whether this task's operators are recorded for gradients."
recording() = context_property(Raw.stw_context_recording) != 0

function with_recording(f, flag::Bool)
    return with_setting(f, Raw.stw_context_recording, Raw.stw_context_set_recording, flag)
end

"""
    no_grad(f)

Calls `f()` and records nothing, for serving or to change a parameter by hand. Nor do the tasks that
`f` starts.
"""
no_grad(f) = with_recording(f, false)

"Whether a function is running whose result will be differentiated."
differentiating() = LOSS_IN_PROGRESS[][] && recording()

carries_gradient(tensor::Tensor) = differentiating() && requires_grad(tensor)

"Calls `f` for a loss to differentiate."
function recorded_loss(f, arguments...)
    loss = announced(() -> with_recording(() -> f(arguments...), true), LOSS_IN_PROGRESS)
    if !(loss isa Tensor && length(loss) == 1)
        refuse(:autograd, :f, "gave a $(summary(loss)), and must give a tensor of one element")
    end
    return loss::Tensor
end

"""
    grad(output, inputs; output_grad=nothing, differentiable)

The dense gradient of `output`, which is already computed, by each of a list of tensors. A missing
`output_grad` is ones. `differentiable` is as for [`gradient`](@ref).
"""
function grad(
    output::Tensor, inputs::List;
    output_grad::Maybe{TensorLike}=nothing, differentiable::Bool=differentiating(),
)
    return produce_list(
        length(inputs), Raw.stw_grad, Operand(output, :output), Operands(inputs, :inputs),
        length(inputs), Operand(output_grad, :output_grad, output),
        options(Raw.stw_grad_options, differentiable),
    )
end

# A view, so that only the uses of that very argument count, and none that `f` has captured.
function as_variable(tensor::Tensor)
    requires_grad(tensor) || return requires_grad!(detach(tensor))
    return with_recording(() -> expand(tensor, size(tensor)), true)
end

as_variable(array::AbstractArray) = requires_grad!(Operators.detach(array))
as_variable(value::Real) = Tensor(float(value); requires_grad=true)

function as_variable(other)
    return refuse(
        :argument, :arguments,
        "holds a $(typeof(other)), which has no gradient. For a model in a struct, use " *
        "`grad(loss, parameters(model))`",
    )
end

"The same tuples, named tuples, vectors and dictionaries, around what `f` gives for each member."
map_nested(f, member) = f(member)
map_nested(f, numbers::AbstractVector{<:Number}) = f(numbers)

function map_nested(f, members::Union{Tuple,NamedTuple,AbstractVector})
    return map(member -> map_nested(f, member), members)
end

function map_nested(f, members::AbstractDict)
    return Dict(key => map_nested(f, member) for (key, member) in members)
end

"""
    value_and_gradient(f, arguments...; differentiable)

`(; value, gradient)`: what `f` gives, and what [`gradient`](@ref) does.
"""
function value_and_gradient(f, arguments...; differentiable::Bool=differentiating())
    listed = Tensor[]
    variables = map_nested(argument -> last(push!(listed, as_variable(argument))), arguments)
    value = recorded_loss(f, variables...)
    gradients = IdDict{Tensor,Tensor}(zip(listed, grad(value, listed; differentiable)))
    return (; value, gradient=map_nested(variable -> gradients[variable], variables))
end

"""
    gradient(f, arguments...; differentiable)

A tuple with the dense gradient of `f(arguments...)` by each argument. `f` gets tensors for arrays
and numbers, and gives a tensor of one element. An argument may be a model in nested tuples, named
tuples, vectors and dictionaries, and its gradient has that form too. To train a large table use
[`step!`](@ref), which keeps its gradient row-sparse.

Inside `f`, an array or a number that is read from a tensor would have no gradient, so that is an
error. Read `detach(tensor)` for a constant. Printing and comparing need no `detach`.

A `differentiable` gradient is recorded in turn, for second derivatives. That is the default inside
the function of another `gradient`, of `backward!` or of `step!`.

```julia
slope, = gradient(x -> sum(x .^ 2), [1.0, 2.0])
```
"""
function gradient(f, arguments...; differentiable::Bool=differentiating())
    return value_and_gradient(f, arguments...; differentiable).gradient
end

"""
    backward!(output, output_grad=nothing)
    backward!(f)

Adds the gradient of `output` to the pending gradient of each parameter that it depends on. A step
on any task applies it, and a table's stays row-sparse. A missing `output_grad` is ones.

The second form takes the loss from `f()`, in a [`scope`](@ref), and returns it without its history.
"""
function backward!(output::Tensor, output_grad::Maybe{TensorLike}=nothing)
    return call(
        Raw.stw_backward, Operand(output, :output), Operand(output_grad, :output_grad, output),
    )
end

function backward!(f)
    return scope() do
        loss = recorded_loss(f)
        backward!(loss)
        detach(loss)
    end
end

"A dense copy of the task's part of the parameter's pending gradient, or `nothing`."
function pending_grad(parameter::Tensor)
    pointer = call_for_pointer(Raw.stw_pending_grad, Operand(parameter, :parameter))
    return pointer == C_NULL ? nothing : Tensor(current_caller(), pointer)
end

"""
    clear_grad!(model)
    clear_grad!()

Drops the pending gradients of a tensor, or of the [`parameters`](@ref) of a model or an optimizer:
this task's, and those of workers, which are tasks that have never taken a step. The second form
drops only this task's own, for all parameters.
"""
clear_grad!(::Nothing=nothing) = call(Raw.stw_clear_grad, C_NULL)

# The library drops the workers' parts only when this task has none left.
function clear_grad!(model)
    for parameter in parameters(model), _ in (:own, :workers)
        call(Raw.stw_clear_grad, Operand(parameter, :parameter))
    end
    return nothing
end
