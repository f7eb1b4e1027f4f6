// The activation functions, which `strida.nn` exports.
#include "strida/nn.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "words.hpp"

namespace strida::python {
namespace {

template <Array (*function)(const Array&)>
void define_plain(nb::module_& module, const char* name, const char* doc) {
  define(module, name, doc, [](const Array& x) { return computed(function(x)); }, "input"_a);
}

template <Array (*function)(const Array&, const nn::SoftmaxOptions&)>
void define_along_axis(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](const Array& x, const std::optional<Dims>& axis) { return computed(function(x, {axis})); },
      "input"_a, "axis"_a.none() = -1);
}

template <bool is_keyword_only, class Function>
void define_with_number(nb::module_& module, const char* name, const char* doc, Function function,
                        const nb::arg_v& number) {
  if constexpr (is_keyword_only) {
    define(module, name, doc, function, "input"_a, nb::kw_only(), number);
  } else {
    define(module, name, doc, function, "input"_a, number);
  }
}

void define_activations(nb::module_& module) {
#define STRIDA_ACTIVATION(name, doc) define_plain<nn::name>(module, #name, doc);
#define STRIDA_ACTIVATION_1(name, Options, number, is_keyword_only, doc)                                         \
  define_with_number<is_keyword_only>(                                                                           \
      module, #name, doc, [](const Array& x, double value) { return computed(nn::name(x, {.number = value})); }, \
      nb::arg(#number) = nn::Options().number);
#define STRIDA_ACTIVATION_2(name, Options, first, second, doc)                                                         \
  define(                                                                                                              \
      module, #name, doc,                                                                                              \
      [](const Array& x, double one, double other) { return computed(nn::name(x, {.first = one, .second = other})); }, \
      "input"_a, nb::arg(#first) = nn::Options().first, nb::arg(#second) = nn::Options().second);
#define STRIDA_ACTIVATION_WORD(name, Options, choice, doc, first_word, ...)                               \
  define(                                                                                                 \
      module, #name, doc,                                                                                 \
      [](const Array& x, const std::string& word) {                                                       \
        using Choice = decltype(nn::Options::choice);                                                     \
        return computed(nn::name(x, {.choice = choose<Choice>(#name, word, {first_word, __VA_ARGS__})})); \
      },                                                                                                  \
      "input"_a, nb::arg(#choice) = first_word);
#define STRIDA_ACTIVATION_ALONG(name, doc) define_along_axis<nn::name>(module, #name, doc);
#include "strida/tables/activations.def"
}

}  // namespace

void bind_nn(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("_nn");
  bind_convolution(module);
  bind_layers(module);
  define_activations(module);
  define(
      module, "poisson_nll_loss", "The negative log-likelihood of Poisson counts: `rate - target * log(rate)`.",
      [](const Array& x, const Array& target, bool log_input, bool full, double eps, const std::string& reduction) {
        const auto kind = choose<nn::LossReduction>("poisson_nll_loss", reduction, {"none", "mean", "sum"});
        return computed(nn::poisson_nll_loss(x, target, {log_input, full, eps, kind}));
      },
      "input"_a, "target"_a, "log_input"_a = true, "full"_a = false, nb::kw_only(), "eps"_a = 1e-8,
      "reduction"_a = "mean");
}

}  // namespace strida::python
