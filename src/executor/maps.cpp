// The rows that come from the tables of elementwise functions, special functions and activations, and derivatives.
#include <array>
#include <forward_list>
#include <string>

#include "executor/call.hpp"
#include "ops/composing.hpp"
#include "strida/autodiff.hpp"
#include "strida/creation.hpp"
#include "strida/elementwise.hpp"
#include "strida/manipulation.hpp"
#include "strida/nn.hpp"
#include "strida/special.hpp"

namespace strida::executor {
namespace {

using Map = Array (*)(const Array&, const Call&);

Array apply_ufunc(const Call& call) {
  std::array<Operand, 3> operands = {0, 0, 0};
  for (std::size_t i = 0; i < call.input_count(); ++i) operands.at(i) = call.operand(i);
  return call.body().ufunc->call({operands.data(), call.input_count()});
}

void add_ufunc(Table& table, const std::string& prefix, const Ufunc& function) {
  std::array inputs = {operand(function.arity() == 1 ? "x" : "x1"), operand("x2"), operand("x3")};
  if (function.name() == "where") inputs = {operand("condition"), operand("x1"), operand("x2")};
  if (function.name() == "clip") inputs = {operand("x"), operand("min"), operand("max")};
  const auto used = std::span<const Parameter>(inputs).first(function.arity());
  table.add(forms::elementwise, prefix + std::string(function.name()), function.doc(), used, {}, apply_ufunc).ufunc =
      &function;
}

/// The derivative of the row's map by its first input, from the rules that `grad` uses.
Array differentiate(const Call& call) {
  Array x = call.converted(0, ops::inexact(call.array(0).dtype()));
  // A gradient would be summed over the copies that broadcasting makes.
  if (call.input_count() > 1 && call.operand(1).is_array()) {
    x = broadcast_to(x, broadcast_shapes(x.shape(), call.array(1).shape()));
  }
  const auto function = [&](std::span<const Array> at) { return flat::Arrays{call.body().map(at[0], call)}; };
  const flat::Linearization linear = flat::vjp(function, {&x, 1});
  const Array ones = ones_like(linear.outputs[0]);
  return linear.pullback({&ones, 1})[0];
}

Body& add_derivative(Table& table, const std::string& name, Parameters inputs, Parameters parameters, Map map) {
  const std::string doc = "The derivative of `" + name + "` by `" + std::string(inputs.begin()->name) + "`.";
  Body& body = table.add(forms::elementwise, name + "_derivative", doc, inputs, parameters, differentiate);
  body.map = map;
  return body;
}

void add_activation(Table& table, const char* name, const char* doc, Parameters parameters, Map map) {
  const auto apply = [](const Call& call) { return call.body().map(call.array(0), call); };
  table.add(forms::elementwise, name, doc, {required("input")}, parameters, apply).map = map;
  add_derivative(table, name, {required("input")}, parameters, map);
}

/// The words with "|" between them. The text is kept for good, as the table is.
std::string_view joined(std::initializer_list<std::string_view> words) {
  static auto* const texts = new std::forward_list<std::string>;
  std::string& text = texts->emplace_front();
  for (const std::string_view one : words) text.append(text.empty() ? "" : "|").append(one);
  return text;
}

void add_activations(Table& table) {
#define STRIDA_ACTIVATION(name, doc) \
  add_activation(table, "nn." #name, doc, {}, [](const Array& x, const Call&) { return nn::name(x); });
#define STRIDA_ACTIVATION_1(name, Options, number, is_keyword_only, doc)                \
  add_activation(table, "nn." #name, doc, {real_number(#number, nn::Options().number)}, \
                 [](const Array& x, const Call& call) { return nn::name(x, {.number = call.real(#number)}); });
#define STRIDA_ACTIVATION_2(name, Options, first, second, doc)                                           \
  add_activation(table, "nn." #name, doc,                                                                \
                 {real_number(#first, nn::Options().first), real_number(#second, nn::Options().second)}, \
                 [](const Array& x, const Call& call) {                                                  \
                   return nn::name(x, {.first = call.real(#first), .second = call.real(#second)});       \
                 });
#define STRIDA_ACTIVATION_WORD(name, Options, member, doc, ...)                                         \
  add_activation(table, "nn." #name, doc, {word(#member, joined({__VA_ARGS__}))},                       \
                 [](const Array& x, const Call& call) {                                                 \
                   return nn::name(x, {.member = call.choice<decltype(nn::Options::member)>(#member)}); \
                 });
#define STRIDA_ACTIVATION_ALONG(name, doc)                                                                 \
  table.add(forms::along_axes, "nn." #name, doc " The default is the last axis.", {required("input")}, {}, \
            [](const Call& call) { return nn::name(call.array(0), {call.axes_or(-1)}); });
#include "strida/tables/activations.def"
}

}  // namespace

void add_maps(Table& table) {
  for (const Ufunc& function : ufuncs()) add_ufunc(table, "", function);
  for (const Ufunc& function : special::ufuncs()) add_ufunc(table, "special.", function);
  add_activations(table);

  const Map by_ufunc = [](const Array& x, const Call& call) { return (*call.body().ufunc)(x); };
  for (const char* name : {"tan", "sinh", "tanh", "asinh", "acosh"}) {
    add_derivative(table, name, {required("x")}, {}, by_ufunc).ufunc = find_ufunc(name);
  }
  add_derivative(table, "cube", {required("x")}, {},
                 [](const Array& x, const Call&) { return multiply(square(x), x); });
  add_derivative(table, "pow", {required("x1"), operand("x2")}, {},
                 [](const Array& x, const Call& call) { return pow(x, call.operand(1)); });
}

}  // namespace strida::executor
