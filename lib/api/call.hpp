// The boundary of a C call: it checks handles on the way in, and turns exceptions into statuses on
// the way out.
#pragma once

#include <array>
#include <cstring>

#include "api/handles.hpp"

namespace stw::api {

// The caller's tensor, for the duration of a call. It does not retain the handle, since threads
// that serve one model would all contend for its reference count.
class Borrowed {
 public:
  explicit Borrowed(const stw_tensor* handle)
      : tensor_(Ref<stw_tensor>::adopt(const_cast<stw_tensor*>(handle))) {}
  explicit Borrowed(Tensor own) : tensor_(std::move(own)), owned_(true) {}
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    if (!owned_) tensor_.leak();
  }

  operator const Tensor&() const { return tensor_; }
  const Tensor* operator->() const { return &tensor_; }

 private:
  Tensor tensor_;
  bool owned_ = false;
};

// Copies an option struct's fields, which follow its `struct_size`, over the defaults in `fields`.
void read_options(const void* options, void* fields, size_t field_bytes);

template <class Fields>
void init_options(void* options, int64_t struct_size, const Fields& defaults) {
  constexpr int64_t kHead = sizeof struct_size;
  if (!options || struct_size < kHead) return;
  const size_t known = std::min(static_cast<size_t>(struct_size - kHead), sizeof defaults);
  std::memset(options, 0, static_cast<size_t>(struct_size));
  std::memcpy(options, &struct_size, kHead);
  std::memcpy(static_cast<char*>(options) + kHead, &defaults, known);
}

// Checks a C call's arguments and converts them for the library. `name` is for error messages.
class Arguments {
 public:
  using Reader = Borrowed (Arguments::*)(const stw_tensor*, const char*) const;

  explicit Arguments(stw_context& context) : context_(context) {}
  stw_context& context() const { return context_; }

  // A tensor on any device. A capture would not record what the call does with it, so during one,
  // the tensors that the capture tracks are refused.
  Borrowed foreign(const stw_tensor* handle, const char* name) const {
    if (context_.capture) require_untraced(handle, name);
    return Borrowed(&object(handle, name));
  }

  // A tensor whose memory the call hands to the caller: for a quantised table, its packed bytes.
  // That waits only for the tensor's own stream, so first report any fault of the context's.
  Borrowed outgoing(const stw_tensor* handle, const char* name) const {
    const Stream* home = object(handle, name).storage->stream();
    if (home && home != context_.stream.get()) context_.synchronize();
    return Borrowed(foreign(handle, name)->stored().get());
  }

  // A tensor on the context's device. A quantised table stays encoded.
  Borrowed tensor(const stw_tensor* handle, const char* name) const {
    if (object(handle, name).storage->stream() != context_.stream.get())
      require_device(*handle, name);
    return Borrowed(handle);
  }

  // An operator's input. A quantised table is decoded to f32.
  Borrowed values(const stw_tensor* handle, const char* name) const {
    if (object(handle, name).encoded_bits != 0) return Borrowed(decoded(handle, name));
    return tensor(handle, name);
  }

  // A table of which an operator reads only `indices` along `axis`. If the table is deferred, this
  // may give a stand-in with only those rows filled.
  Borrowed rows_of(const Tensor& table, const Tensor& indices, int64_t axis = 0) const {
    if (table.storage().is_deferred() && axis == 0) return deferred_table(table, indices);
    return Borrowed(table.get());
  }
  Vector<Tensor> rows_of(std::span<const Tensor> tables, std::span<const Tensor> indices) const;

  // A tensor that an operator changes in place.
  Borrowed destination(const stw_tensor* handle, const char* name) const;

  // Host indices are uploaded to the context's device.
  Borrowed indices(const stw_tensor* handle, const char* name) const {
    const bool ready =
        is_index(object(handle, name).dtype) && handle->storage->stream() == context_.stream.get();
    return ready ? Borrowed(handle) : Borrowed(moved_indices(handle, name));
  }

  Borrowed optional_tensor(const stw_tensor* handle, const char* name) const {
    return handle ? tensor(handle, name) : Borrowed(nullptr);
  }
  Borrowed optional_values(const stw_tensor* handle, const char* name) const {
    return handle ? values(handle, name) : Borrowed(nullptr);
  }
  Borrowed optional_indices(const stw_tensor* handle, const char* name) const {
    return handle ? indices(handle, name) : Borrowed(nullptr);
  }

  Vector<Tensor> list(stw_tensor* const* handles, int64_t count, const char* name,
                      Reader reader) const;
  Vector<Tensor> optional_list(stw_tensor* const* handles, int64_t count, const char* name,
                               Reader reader) const;
  Shape integers(const int64_t* values, int64_t count, const char* name) const;
  std::span<const int64_t> integer_list(const int64_t* values, int64_t count,
                                        const char* name) const;

  template <class Fields>
  Fields options(const void* options) const {
    Fields fields;
    if (options) read_options(options, &fields, sizeof fields);
    return fields;
  }

 private:
  void require_device(const stw_tensor& tensor, const char* name) const;
  void require_untraced(const stw_tensor* handle, const char* name) const;
  Tensor decoded(const stw_tensor* handle, const char* name) const;
  Borrowed deferred_table(const Tensor& table, const Tensor& indices) const;
  Tensor moved_indices(const stw_tensor* handle, const char* name) const;

  stw_context& context_;
};

// Stores the exception in flight as the context's error.
[[gnu::cold]] stw_status note_failure(stw_context& context) noexcept;

template <class Body>
stw_status run(stw_context* context, const char* function, const Body& body) {
  if (!is_valid(context)) return STW_ERROR_ARGUMENT;
  context->function = function;
  try {
    body(Arguments(*context));
    return STW_OK;
  } catch (const std::exception&) {
    return note_failure(*context);
  }
}

// For a call that gives one new handle. `body` returns a Tensor or a Ref, whose reference goes to
// `out`.
template <class Object, class Body>
stw_status run(stw_context* context, const char* function, Object** out, const Body& body) {
  if (out) *out = nullptr;
  return run(context, function, [&](Arguments read) {
    required(out, "out");
    *out = body(read).leak();
  });
}

// When this is false, an operator's entry point calls `capture`, which also reports an invalid
// context.
inline bool is_eager(const stw_context* context) { return is_valid(context) && !context->capture; }

// One argument of a C function.
union Word {
  Word(int64_t value) : integer(value) {}
  Word(double value) : real(value) {}
  Word(const void* value) : pointer(value) {}

  int64_t integer;
  double real;
  const void* pointer;
};

// Runs an operator of the table, and adds it to the context's capture. `words` are the arguments
// after the context.
stw_status capture_call(stw_context* context, const char* function,
                        std::initializer_list<Word> words);

template <class... Words>
[[gnu::noinline]] stw_status capture_words(stw_context* context, Words... words,
                                           const char* function) {
  return capture_call(context, function, {words...});
}

// Erases pointer types and passes `function` last, so that the arguments stay in their registers
// and entry points with like signatures share one instantiation.
template <class... Types>
stw_status capture(stw_context* context, const char* function, Types... arguments) {
  return capture_words<std::conditional_t<std::is_pointer_v<Types>, const void*, Types>...>(
      context, arguments..., function);
}

[[noreturn, gnu::cold]] void fail_in_capture();

// Passed by the generated entry points, which have checked `is_eager`. During a capture, any other
// call that launches kernels is refused.
constexpr bool kKnownEager = true;

template <bool kEager = false, class Body>
stw_status run_operator(stw_context* context, const char* function, const Body& body) {
  return run(context, function, [&](Arguments read) {
    if (!kEager && context->capture) fail_in_capture();
    context->begin_operator();
    body(read);
  });
}

constexpr bool kOptional = true;

struct Output {
  stw_tensor** place;
  const char* name;
  bool optional = false;
};

template <bool kEager = false, size_t kCount, class Body>
stw_status run_operator(stw_context* context, const char* function, const Output (&outputs)[kCount],
                        const Body& body) {
  for (const Output& output : outputs) {
    if (output.place) *output.place = nullptr;
  }
  return run_operator<kEager>(context, function, [&](Arguments read) {
    for (const Output& output : outputs) {
      if (!output.optional) required(output.place, output.name);
    }
    std::array<Tensor, kCount> results{body(read)};
    for (size_t i = 0; i < kCount; ++i) {
      if (outputs[i].place) *outputs[i].place = results[i].leak();
    }
  });
}

struct OutputList {
  stw_tensor** places;
  int64_t count;
  const char* name;
};

template <bool kEager = false, class Body>
stw_status run_operator(stw_context* context, const char* function, const OutputList& outputs,
                        const Body& body) {
  if (outputs.places) std::fill_n(outputs.places, outputs.count, nullptr);
  return run_operator<kEager>(context, function, [&](Arguments read) {
    if (outputs.count > 0) required(outputs.places, outputs.name);
    std::ranges::transform(body(read), outputs.places, &Tensor::leak);
  });
}

}  // namespace stw::api
