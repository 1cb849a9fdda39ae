"The element type bf16. `Array(tensor)` gives `Float32` for it."
const BFloat16 = Core.BFloat16

# In the order of their numbers in C.
const ELEMENT_TYPES =
    (Float32, Float64, Float16, BFloat16, Int8, UInt8, Int32, UInt32, Int64, Bool)
const Element = Union{ELEMENT_TYPES...}

for (code, T) in enumerate(ELEMENT_TYPES)
    @eval type_code(::Type{$T}, ::Symbol=:T) = $code
end

function type_code(T::Type, name::Symbol=:T)
    known = join(nameof.(ELEMENT_TYPES), ", ", " and ")
    return refuse(:dtype, name, "has the element type $T, and Strewn has $known")
end

element_type(code::Int) = ELEMENT_TYPES[code]::DataType

# DLPack's code for the kind of number.
dlpack_code(::Type{<:Signed}) = 0x00
dlpack_code(::Type{<:Unsigned}) = 0x01
dlpack_code(::Type{<:AbstractFloat}) = 0x02
dlpack_code(::Type{BFloat16}) = 0x04
dlpack_code(::Type{Bool}) = 0x06
