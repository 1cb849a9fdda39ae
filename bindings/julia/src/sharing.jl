# Arrays are lent to the library through DLPack, which tells when its last use of them has ended.

const PerAxis = NTuple{Raw.STW_MAX_NDIM,Int64}

# DLManagedTensorVersioned
struct Managed
    version::NTuple{2,UInt32}
    manager::Pointer
    deleter::Pointer
    flags::UInt64
    data::Pointer
    device::NTuple{2,Int32}
    ndim::Int32
    type_code::UInt8
    type_bits::UInt8
    type_lanes::UInt16
    shape::Ptr{Int64}
    strides::Ptr{Int64}
    byte_offset::UInt64
end

const DLPACK_VERSION = (1, 0)
const DLPACK_HOST = (1, 0)

# It starts with what the library is given, so that both have one address.
mutable struct Loan
    managed::Managed
    shape::PerAxis
    strides::PerAxis
    @atomic owner::Any # keeps the memory alive; nothing once the loan has ended

    function Loan()
        loan = new()
        @atomic loan.owner = nothing
        return loan
    end
end

const LOANS = Loan[]
const VACANT_LOANS = Loan[]
const LOANS_LOCK = Threads.SpinLock()

# The library calls this from any thread, and may hold its own locks then: it takes none, and
# allocates nothing.
function end_loan(managed::Pointer)
    loan = unsafe_pointer_to_objref(managed)::Loan
    @atomic loan.owner = nothing
    return nothing
end

# Each search leaves at least half of all loans vacant, which pays for the next.
@noinline function find_vacant_loans()
    append!(VACANT_LOANS, filter(loan -> isnothing(@atomic loan.owner), LOANS))
    added = [Loan() for _ in 2length(VACANT_LOANS):(length(LOANS) + 16)]
    append!(LOANS, added)
    return append!(VACANT_LOANS, added)
end

function open_loan(@nospecialize(owner))
    @lock LOANS_LOCK begin
        isempty(VACANT_LOANS) && find_vacant_loans()
        loan = pop!(VACANT_LOANS)
        @atomic loan.owner = owner
        return loan
    end
end

const Strided{T} = Union{
    StridedArray{T},
    Adjoint{T,<:StridedMatrix},
    Transpose{T,<:StridedMatrix},
    PermutedDimsArray{T,<:Any,<:Any,<:Any,<:StridedArray},
}

# A vector that grows leaves its memory behind, so that is kept alive beside the array.
memory_of(array::Array) = array.ref.mem
memory_of(array::AbstractArray) = parent(array) === array ? nothing : memory_of(parent(array))

"One entry for each dimension, in the order of the library's axes."
function per_axis(entries::NTuple{N,Integer}) where {N}
    N <= Raw.STW_MAX_NDIM || refuse_dimensions(N)
    return ntuple(axis -> axis <= N ? Int64(entries[N + 1 - axis]) : 0, Val(Raw.STW_MAX_NDIM))
end

function refuse_dimensions(count::Int)
    return refuse(:shape, :size, "has $count dimensions, and a tensor at most $(Raw.STW_MAX_NDIM)")
end

"A new reference to a tensor over the array's memory."
function lend(context::Context, array::Strided{T}) where {T<:Element}
    extents, steps = per_axis(size(array)), per_axis(strides(array))
    loan = open_loan((array, memory_of(array)))
    address = pointer_from_objref(loan)
    loan.shape, loan.strides = extents, steps
    loan.managed = Managed(
        DLPACK_VERSION, C_NULL, @cfunction(end_loan, Cvoid, (Pointer,)), 0, pointer(array),
        DLPACK_HOST, ndims(array), dlpack_code(T), 8sizeof(T), 1,
        address + fieldoffset(Loan, 2), address + fieldoffset(Loan, 3), 0,
    )
    out = Ref(C_NULL)
    status = Raw.stw_tensor_from_dlpack(context.pointer, address, out)
    status == Raw.STW_OK || end_loan(address)
    check(context, status)
    return out[]
end

"The array itself, if the library can read and write it where it lies."
shareable(array::Strided{<:Element}, ::Symbol) = array

function shareable(array::AbstractArray, name::Symbol)
    type_code(eltype(array), name)
    return refuse(:argument, name, "is a $(typeof(array)), which has no strided memory to share")
end

"""
    share(array; requires_grad=false)
    share(tensor)

A tensor over the memory of a strided array, or an `Array` over that of a packed tensor, with no
copy. Either sees what is written to the other, and the memory lasts for as long as either, or
anything that the library made from it, is in use.

Julia's reads and writes take no lock. Recording copies an array that a gradient needs, so it may be
refilled at once.
"""
function share(array::AbstractArray; requires_grad::Bool=false)
    caller = current_caller()
    tensor = Tensor(caller, lend(caller.context, shareable(array, :array)))
    return requires_grad ? requires_grad!(tensor) : tensor
end

function share(tensor::Tensor)
    isempty(tensor) && return Array{eltype(tensor)}(tensor)
    device(tensor) == "cpu" || refuse(:backend, :tensor, "is on $(device(tensor)): use `Array`")
    is_read_only(tensor) && refuse(:read_only, :tensor, "is read-only: use `Array` for a copy")
    is_packed(tensor) || refuse(:shape, :tensor, "is a view with gaps or in another order: copy it")
    T, extents = eltype(tensor), size(tensor)
    address = to_dlpack(tensor)
    (; data, deleter) = unsafe_load(Ptr{Managed}(address))
    array = unsafe_wrap(Array, Ptr{T}(data), extents)
    finalizer(_ -> @ccall(gc_safe = true, $deleter(address::Pointer)::Cvoid), memory_of(array))
    return array
end

"""
    Strewn.to_dlpack(tensor; legacy=false)

A pointer to a `DLManagedTensorVersioned`, or with `legacy` a `DLManagedTensor`, that shares the
tensor's memory until its deleter is called. The legacy form holds a copy of a tensor that is
read-only, broadcast or reversed.
"""
function to_dlpack(tensor::Tensor; legacy::Bool=false)
    export_tensor = legacy ? Raw.stw_tensor_to_legacy_dlpack : Raw.stw_tensor_to_dlpack
    return call_for_pointer(export_tensor, Destination(readable(tensor), :tensor))
end

"""
    Strewn.from_dlpack(managed; legacy=false)

A tensor that takes over such a pointer. Its dimensions are the reverse of DLPack's. Another
library's legacy tensor is taken as read-only.
"""
function from_dlpack(managed::Ptr; legacy::Bool=false)
    import_tensor = legacy ? Raw.stw_tensor_from_legacy_dlpack : Raw.stw_tensor_from_dlpack
    return produce(import_tensor, Pointer(managed))
end
