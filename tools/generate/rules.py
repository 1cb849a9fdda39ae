"""The rules that all operators share, which head both operators.h and the reference."""

RULES = {
    "All forms": (
        "There is no type promotion: operands that meet have one type. Use `cast`.",
        "f16 and bf16 compute in f32.",
        "Indices and offsets are i32, u32 or i64, counted from the context's index base. Axes "
        "count from 0, and negative ones from the end.",
        "A view gives what its contiguous copy gives.",
        "A failed call changes no tensor and sets its outputs to null.",
        "Null options mean the defaults.",
    ),
    "The `_into` forms": (
        "They write the caller's tensor `out`, which has the result's shape and type, and any "
        "strides that do not overlap.",
        "They check every index before they write.",
        "They are never recorded, so they are refused when a gradient would be needed: while the "
        "context records and an operand requires gradients.",
    ),
    "The `_inplace` forms": (
        "They change `data`, at a cost that follows the rows written.",
        "They write all or nothing.",
        "They are recorded only if `data` is no parameter and shares its storage with no other "
        "tensor. Otherwise they are refused while a gradient is needed.",
    ),
}
