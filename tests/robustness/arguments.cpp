// Every exported function gets null for each pointer, and a handle of another kind for each handle.
#include <bit>
#include <iterator>
#include <set>
#include <sstream>

#include "support/files.hpp"
#include "support/fixture.hpp"
#include "support/text_models.hpp"

namespace strewn::tests {
namespace {

// What a caller may leave out: an argument of any function, or that of one.
const std::set<std::string> kMayBeNull = {"options",
                                          "offsets",
                                          "weights",
                                          "bias",
                                          "lengths",
                                          "output_grad",
                                          "stream",
                                          "provider",
                                          "strides",
                                          "class_weights",
                                          "candidates",
                                          "excluded",
                                          "excluded_offsets",
                                          "order",
                                          "positions",
                                          "inverse",
                                          "counts",
                                          "opacity",
                                          "top_k values",
                                          "search values",
                                          "add_rows values",
                                          "add_rows optimizer",
                                          "add_rows map",
                                          "drop_rows optimizer",
                                          "drop_rows map",
                                          "set_simd_target name",
                                          "layer_norm scale",
                                          "clear_grad parameter",
                                          "capture_input shape",
                                          "key_map_keys rows",
                                          "attention mask",
                                          "pairs",
                                          "pair_lengths",
                                          "type_ids",
                                          "onnx_file",
                                          "user_lengths",
                                          "item_lengths",
                                          "id_lengths",
                                          "feature_lengths",
                                          "candidate_lengths",
                                          "label_lengths",
                                          "label_counts",
                                          "ratings",
                                          "scores",
                                          "text_classifier_predict probabilities",
                                          "text_classifier_fit embedder",
                                          "text_classifier_begin_fit embedder"};

enum class Wrong : uint8_t { kNull, kKind };

// Gives a fresh value of each type, which passes the checks of its own argument.
class Supplies {
 public:
  // For a call of the function `name`.
  Supplies(std::string name, std::vector<std::string> arguments)
      : name_(std::move(name)), arguments_(std::move(arguments)) {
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
      kIsAny<Object, stw_context, stw_tensor, stw_archive, stw_optimizer, stw_graph, stw_key_map,
             stw_tokenizer, stw_embedder, stw_fasttext, stw_fit, stw_text_classifier,
             stw_recommender>;

  template <class Type>
  Type good(size_t place) {
    using Target = std::remove_pointer_t<Type>;
    if constexpr (std::is_same_v<Type, const stw_tensor*>) {
      // Integer ids have no lengths, and nor have texts that end with a zero byte.
      const std::string& name = arguments_[place];
      const bool is_of_model = name_.starts_with("fit_") || name_.starts_with("recommender_") ||
                               name_.starts_with("text_classifier_");
      if (is_of_model && (name.ends_with("lengths") || name == "label_counts")) return nullptr;
      if (is_of_model && name == "texts") return text_.get();
    }
    if constexpr (!std::is_pointer_v<Type>) {
      return 1;
    } else if constexpr (kIsAny<Target, stw_fit>) {
      const bool is_of_texts = name_ == "fit_add_texts" || name_.starts_with("text_classifier");
      return is_of_texts ? classifier_fit_.emplace(other_).get()
                         : recommender_fit_.emplace(other_).get();
    } else if constexpr (kIsAny<Target, stw_text_classifier>) {
      return classifier_
          .emplace(TextClassifier::fit(other_, std::array{"a", "b"}, std::array{0, 1}))
          .get();
    } else if constexpr (kIsAny<Target, stw_recommender>) {
      return recommender_.emplace(Recommender::fit(other_, std::array{0}, std::array{0})).get();
    } else if constexpr (kIsHandle<Target>) {
      return std::get<std::remove_const_t<Target>*>(
          std::tuple(context.get(), tensor_.get(), archive_.get(), optimizer_.get(), graph_->get(),
                     map_.get(), tokenizer_.get(), embedder_.get(), fasttext_.get()));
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
      void* other = kIsAny<std::remove_pointer_t<Type>, stw_tensor>
                        ? static_cast<void*>(archive_.get())
                        : tensor_.get();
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
  static void release(stw_tokenizer* made) { stw_tokenizer_release(made); }
  static void release(stw_embedder* made) { stw_embedder_release(made); }
  static void release(stw_fasttext* made) { stw_fasttext_release(made); }
  static void release(stw_fit* made) { stw_fit_release(made); }
  static void release(stw_text_classifier* made) { stw_text_classifier_release(made); }
  static void release(stw_recommender* made) { stw_recommender_release(made); }
  static void release(DLManagedTensorVersioned* lent) { take_back(stw_tensor_from_dlpack, lent); }
  static void release(DLManagedTensor* lent) { take_back(stw_tensor_from_legacy_dlpack, lent); }
  // This is only asked for beside a wrong argument.
  static void release(const void* lent) { CHECK(lent == nullptr); }

  template <class Import, class Managed>
  static void take_back(Import import, Managed* lent) {
    stw_tensor* tensor = nullptr;
    if (lent) CHECK(import(Context().get(), lent, &tensor) == STW_OK);
    stw_tensor_release(tensor);
  }

  std::string name_;
  std::vector<std::string> arguments_;
  Context other_;
  Tensor tensor_ = full(context, STW_I64, {1}, 0);
  Tensor text_ = full(context, STW_U8, {1}, 0);
  Archive archive_{context};
  Optimizer optimizer_{
      context, {parameter(context, full(context, STW_F32, {1}, 0))}, optimizer_options(STW_SGD)};
  KeyMap map_{context, STW_KEYS_INTEGER};
  Tokenizer tokenizer_ = Tokenizer::load_bytes(context, kWordPiece);
  Embedder embedder_ = Embedder::load_files(context, as_archive(context, static_model_files()));
  FastText fasttext_ = FastText::load_bytes(context, fasttext_file());
  std::optional<Graph> graph_;
  std::optional<TextClassifier> classifier_;
  std::optional<Recommender> recommender_;
  std::optional<TextClassifier::Fit> classifier_fit_;
  std::optional<Recommender::Fit> recommender_fit_;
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

template <class Result, class... Parameters, size_t... kPlaces>
Function describe(Result (*function)(Parameters...), std::index_sequence<kPlaces...>) {
  const auto call = [function](auto& supplies, [[maybe_unused]] size_t spoilt,
                               [[maybe_unused]] Wrong how) {
    const auto result = [&] {
      return function((kPlaces == spoilt ? supplies.template wrong<Parameters>(how)
                                         : supplies.template good<Parameters>(kPlaces))...);
    };
    Answer answer;
    if constexpr (std::is_void_v<Result>) {
      result();
    } else if constexpr (std::is_same_v<Result, stw_status>) {
      answer.status = result();
    } else {
      answer.property = std::bit_cast<int64_t>(result());
    }
    return answer;
  };
  return {{std::is_pointer_v<Parameters>...},
          {Supplies::kIsHandle<std::remove_pointer_t<Parameters>> ||
           std::is_same_v<Parameters, stw_tensor* const*>...},
          call};
}

template <class Result, class... Parameters>
Function describe(Result (*function)(Parameters...)) {
  return describe(function, std::index_sequence_for<Parameters...>());
}

void check_argument(const std::string& name, const Function& function, size_t place,
                    const std::vector<std::string>& arguments) {
  const std::string& argument = arguments[place];
  CAPTURE(name, argument);
  std::optional<int64_t> property;
  for (const Wrong how : {Wrong::kNull, Wrong::kKind}) {
    if (how == Wrong::kKind && !function.is_handle[place]) continue;
    Supplies supplies(name, arguments);
    if (name.starts_with("capture_"))
      supplies.context.check(stw_capture_begin(supplies.context.get()));
    const Answer answer = function.call(supplies, place, how);
    if (!answer.status) {
      if (name != "error_message") CHECK(answer.property == property.value_or(answer.property));
      property = answer.property;
    } else if (how == Wrong::kKind ||
               !(kMayBeNull.contains(argument) || kMayBeNull.contains(name + " " + argument))) {
      CHECK(*answer.status == STW_ERROR_ARGUMENT);
      const std::string message = stw_error_message(supplies.context.get());
      if (place > 0) CHECK_THAT(message, Contains(how == Wrong::kNull ? "null" : "another kind"));
    }
  }
}

void check_function(const std::string& name, const Function& function, const char* arguments) {
  std::istringstream names(arguments);
  const std::vector<std::string> all(std::istream_iterator<std::string>(names), {});
  for (size_t place = 0; place < all.size(); ++place) {
    if (function.is_pointer[place]) check_argument(name, function, place, all);
  }
}

TEST_CASE("every function refuses null and handles of another kind") {
  const CleanProcess clean;
#define FUNCTION(name, arguments) check_function(#name, describe(stw_##name), arguments);
#include "robustness/every_function.inc"
#undef FUNCTION
}

}  // namespace
}  // namespace strewn::tests
