// Every exported function gets null for each pointer, and a handle of another kind for each handle.
#include <dlpack/dlpack.h>

#include <cstring>
#include <set>
#include <sstream>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

// The arguments that some function lets a caller leave out.
const std::set<std::string> kMayBeNull = {"options"};

enum class Wrong : uint8_t { kNull, kKind };

// Gives a fresh value of each type, which passes the checks of its own argument.
class Supplies {
 public:
  Supplies() {
    Capture capture(other_);
    capture.input("input", tensor_);
    capture.output("output", copy(other_, tensor_));
    graph_ = capture.end();
  }
  Supplies(const Supplies&) = delete;
  Supplies& operator=(const Supplies&) = delete;
  ~Supplies() {
    for (const auto& release : releases_) release();
  }

  template <class Object, class... Kinds>
  static constexpr bool kIsAny = (std::is_same_v<std::remove_const_t<Object>, Kinds> || ...);
  template <class Object>
  static constexpr bool kIsHandle =
      kIsAny<Object, stw_context, stw_tensor, stw_archive, stw_optimizer, stw_graph, stw_key_map>;

  template <class Type>
  Type good() {
    using Target = std::remove_pointer_t<Type>;
    if constexpr (!std::is_pointer_v<Type>) {
      return 1;
    } else if constexpr (kIsHandle<Target>) {
      return std::get<std::remove_const_t<Target>*>(
          std::tuple(context.get(), tensor_.get(), archive_.get(), optimizer_.get(), graph_->get(),
                     map_.get()));
    } else if constexpr (std::is_same_v<Type, stw_tensor* const*>) {
      return &listed_;
    } else if constexpr (std::is_same_v<Type, const char*>) {
      return path_.c_str();
    } else if constexpr (kIsAny<Target, void, int64_t, double>) {
      return reinterpret_cast<Type>(numbers_.data());
    } else if constexpr (std::is_pointer_v<Target>) {
      const auto place = std::make_shared<Target>();
      releases_.emplace_back([place] { release(*place); });
      return place.get();
    } else {
      return nullptr;
    }
  }

  template <class Type>
  Type wrong(Wrong how) {
    if constexpr (std::is_same_v<Type, stw_tensor* const*>) {
      wrong_listed_ = wrong<stw_tensor*>(how);
      return how == Wrong::kKind ? &wrong_listed_ : nullptr;
    } else if constexpr (kIsHandle<std::remove_pointer_t<Type>>) {
      void* other = kIsAny<std::remove_pointer_t<Type>, stw_tensor> ? static_cast<void*>(archive_.get()) : tensor_.get();
      return how == Wrong::kKind ? static_cast<Type>(other) : nullptr;
    } else {
      return {};
    }
  }

  Context context;

 private:
  static void release(stw_context* made) { stw_context_release(made); }
  static void release(stw_tensor* made) { stw_tensor_release(made); }
  static void release(stw_archive* made) { stw_archive_release(made); }
  static void release(stw_optimizer* made) { stw_optimizer_release(made); }
  static void release(stw_graph* made) { stw_graph_release(made); }
  static void release(stw_key_map* made) { stw_key_map_release(made); }
  static void release(auto* lent) {
    if (lent) lent->deleter(lent);
  }

  Context other_;
  Tensor tensor_ = full(context, STW_I64, {1}, 0);
  Archive archive_{context};
  Optimizer optimizer_{context, {parameter(context, full(context, STW_F32, {1}, 0))}, optimizer_options(STW_SGD)};
  KeyMap map_{context, STW_KEYS_INTEGER};
  std::optional<Graph> graph_;
  stw_tensor* listed_ = tensor_.get();
  stw_tensor* wrong_listed_ = nullptr;
  TemporaryFolder folder_;
  std::string path_ = folder_ / "name";
  std::array<int64_t, 8> numbers_{1, 1, 1, 1, 1, 1, 1, 1};
  std::vector<std::function<void()>> releases_;
};

// A status, or the bits of a property.
struct Answer {
  std::optional<stw_status> status;
  int64_t property = 0;
};

struct Function {
  std::vector<bool> is_pointer, is_handle;
  std::function<Answer(Supplies&, size_t, Wrong)> call;
};

template <class Result, class... Parameters>
Function describe(Result (*function)(Parameters...)) {
  return {{std::is_pointer_v<Parameters>...},
          {Supplies::kIsHandle<std::remove_pointer_t<Parameters>> ||
           std::is_same_v<Parameters, stw_tensor* const*>...},
          [function]([[maybe_unused]] Supplies& supplies, [[maybe_unused]] size_t spoilt, [[maybe_unused]] Wrong how) {
            [[maybe_unused]] size_t place = 0;
            const std::tuple<Parameters...> arguments{(place++ == spoilt
                                                           ? supplies.wrong<Parameters>(how)
                                                           : supplies.good<Parameters>())...};
            Answer answer;
            if constexpr (std::is_void_v<Result>) {
              std::apply(function, arguments);
            } else if constexpr (std::is_same_v<Result, stw_status>) {
              answer.status = std::apply(function, arguments);
            } else {
              const Result result = std::apply(function, arguments);
              std::memcpy(&answer.property, &result, sizeof answer.property);
            }
            return answer;
          }};
}

void check_argument(const std::string& name, const Function& function, size_t place,
                    const std::string& argument) {
  CAPTURE(name, argument);
  std::optional<int64_t> property;
  for (const Wrong how : {Wrong::kNull, Wrong::kKind}) {
    if (how == Wrong::kKind && !function.is_handle[place]) continue;
    Supplies supplies;
    const Answer answer = function.call(supplies, place, how);
    if (!answer.status) {
      CHECK(answer.property == property.value_or(answer.property));
      property = answer.property;
    } else if (how == Wrong::kKind || !kMayBeNull.contains(argument)) {
      CHECK(*answer.status == STW_ERROR_ARGUMENT);
      if (place > 0) CHECK(stw_error_argument(supplies.context.get()) == argument);
    }
  }
}

void check_function(const std::string& name, const Function& function, const char* arguments) {
  std::istringstream names(arguments);
  std::string argument;
  for (size_t place = 0; names >> argument; ++place) {
    if (function.is_pointer[place]) check_argument(name, function, place, argument);
  }
}

TEST_CASE("every function refuses null and handles of another kind, by the argument's name") {
  const CleanProcess clean;
#define FUNCTION(name, arguments) check_function(#name, describe(stw_##name), arguments);
#include "robustness/every_function.inc"
#undef FUNCTION
}

}  // namespace
}  // namespace strewn::tests
