#include "core/fault.hpp"

#include "core/error.hpp"
#include "core/memory.hpp"

namespace stw {
namespace {

Shape coordinates_of(const stw_fault& fault, const Shape* shape) {
  if (!shape) return {fault.position + fault.base};
  Shape coordinates = *shape;
  int64_t rest = fault.position;
  for (int64_t axis = shape->ndim() - 1; axis >= 0; --axis) {
    coordinates[axis] = rest % (*shape)[axis] + fault.base;
    rest /= (*shape)[axis];
  }
  return coordinates;
}

std::string describe_range(const stw_fault& fault, const Subject& subject) {
  std::string text = join({"outside [", fault.low, ", ", fault.high, ")"});
  if (subject.data) {
    const int64_t axis = subject.axis + fault.position % subject.depth;
    text += join({" for axis ", axis, " of shape ", *subject.data});
  }
  return text;
}

std::string describe_cause(const stw_fault& fault, const Subject& subject) {
  switch (fault.kind) {
    case STW_FAULT_RANGE:
      return describe_range(fault, subject);
    case STW_FAULT_DECREASING:
      return join({"below the offset before it, ", fault.low});
    case STW_FAULT_FIRST:
      return join({"but the first offset must be ", fault.low});
    case STW_FAULT_LAST:
      return join({"but the last offset must be the end, ", fault.high});
    case STW_FAULT_PAST_END:
      return join({"past the end, ", fault.high});
    default:
      return "which is repeated, so this is no permutation";
  }
}

}  // namespace

void fail_for(stw_status status, const stw_fault& fault, const Subject& subject) {
  if (fault.kind == STW_FAULT_NONE) {
    if (fault.detail) fail(status, "", fault.detail);
    if (status != STW_ERROR_MEMORY) fail(status, "", "the backend failed and gave no cause");
    const int64_t limit = memory::limit();
    if (limit == 0) fail(status, "", "the system has no memory for scratch space");
    fail(status, "", "scratch space would pass the memory limit of ", limit);
  }
  Error error;
  error.status = status;
  error.function = fault.function;
  error.argument = fault.argument;
  error.value = fault.value;
  error.position = fault.position + fault.base;
  error.limit = fault.limit;
  if (fault.kind == STW_FAULT_UNPACKABLE) {
    error.message = join({"row ", error.position, " of ", fault.argument,
                          " has a value that is not finite, or too large for these bits"});
    throw std::move(error);
  }
  if (fault.kind == STW_FAULT_NOT_FINITE || fault.kind == STW_FAULT_OVERFLOW) {
    error.value += fault.base;
    error.message = join({"the gradient of parameter ", error.position, " of group ", error.value,
                          fault.kind == STW_FAULT_NOT_FINITE
                              ? " is not finite"
                              : " is so large that the parameter or its state would overflow",
                          ", so the step was not taken and its gradients were dropped"});
    throw std::move(error);
  }
  // A fault from an earlier call, or in the offsets, is not about this subject.
  const bool about_indices = fault.kind == STW_FAULT_RANGE || fault.kind == STW_FAULT_REPEATED;
  const Subject known = about_indices && !fault.function ? subject : Subject{};
  const Shape coordinates = coordinates_of(fault, known.indices);
  const std::string item = fault.item > 0 ? join({"[", fault.item - 1 + fault.base, "]"}) : "";
  error.message =
      join({fault.argument, item, coordinates.ndim() > 0 ? Piece(coordinates) : Piece(""), " is ",
            fault.value, ", ", describe_cause(fault, known)});
  throw std::move(error);
}

}  // namespace stw
