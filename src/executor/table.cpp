// Builds the table once, sorts it, and writes each row's signature.
#include "executor/table.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <utility>

#include "core/fail.hpp"

namespace strida::executor {
namespace {

std::string default_text(const Parameter& parameter) {
  if (!parameter.default_value) return "none";
  const Scalar& value = *parameter.default_value;
  if (parameter.accepts == Accepts::Word) return std::string(words_of(parameter)[value.to<std::size_t>()]);
  if (value.dtype() == bool_) return value.to<bool>() ? "true" : "false";
  return fmt::format("{}", value.to<double>());
}

std::string list_text(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) {
    text.append(text.empty() ? "" : ", ").append(parameter.name);
    if (!parameter.is_required) text.append("=").append(default_text(parameter));
  }
  return text;
}

std::string signature_of(const Operation& operation) {
  std::string text = list_text(operation.inputs) + (operation.is_variadic ? ", ..." : "");
  if (operation.axes != AxesUse::None) text += operation.axes == AxesUse::One ? "; axis" : "; axes";
  if (operation.takes_generator) text += "; generator";
  if (!operation.parameters.empty()) text += "; " + list_text(operation.parameters);
  text = operation.name + "(" + text + ")";
  return operation.result_count == 1 ? text : fmt::format("{} -> {}", text, operation.result_count);
}

}  // namespace

Table::Table() {
  for (const auto add_rows : {add_maps, add_compositions, add_conditions, add_reductions, add_draws, add_others}) {
    add_rows(*this);
  }
  std::vector<std::size_t> order(operations_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) -> const std::string& { return operations_[row].name; });
  std::vector<Operation> operations = std::exchange(operations_, {});
  const std::vector<Body> bodies = std::exchange(bodies_, {});
  for (const std::size_t row : order) {
    operations[row].signature = signature_of(operations[row]);
    operations_.push_back(std::move(operations[row]));
    bodies_.push_back(bodies[row]);
  }
}

const Table& Table::get() {
  // Never destroyed, since a garbage collector's thread may still call while the process ends.
  static const Table* const table = new Table();
  return *table;
}

const Body& Table::body_of(const Operation& operation) const {
  const Operation* first = operations_.data();
  if (std::less()(&operation, first) || !std::less()(&operation, first + operations_.size())) {
    fail<ValueError>("execute: the description of '{}' is not one that operations() gave", operation.name);
  }
  return bodies_[&operation - first];
}

Body& Table::add(const Form& form, std::string_view name, std::string_view doc, std::span<const Parameter> inputs,
                 Parameters parameters, Array (*body)(const Call&)) {
  Operation& operation = operations_.emplace_back();
  operation.name = name;
  operation.family = form.family;
  operation.doc = doc;
  operation.inputs.assign(inputs.begin(), inputs.end());
  operation.parameters = parameters;
  operation.axes = form.axes == AxesUse::Broadcast && inputs.size() < 2 ? AxesUse::None : form.axes;
  operation.is_variadic = form.is_variadic;
  operation.takes_generator = form.family == forms::random.family;
  return bodies_.emplace_back(Body{.one_result = body});
}

Body& Table::add(const Form& form, std::string_view name, std::string_view doc, Parameters inputs,
                 Parameters parameters, Array (*body)(const Call&)) {
  return add(form, name, doc, std::span(inputs), parameters, body);
}

void Table::add(const Form& form, std::string_view name, std::string_view doc, Parameters inputs, Parameters parameters,
                int result_count, std::vector<Array> (*body)(const Call&)) {
  add(form, name, doc, inputs, parameters, nullptr).several_results = body;
  operations_.back().result_count = result_count;
}

Parameter required(std::string_view name, Accepts accepts) { return {name, accepts, true}; }
Parameter optional(std::string_view name, Accepts accepts) { return {name, accepts}; }

Parameter optional(std::string_view name, Accepts accepts, const Scalar& default_value) {
  return {name, accepts, false, default_value};
}

Parameter word(std::string_view name, std::string_view words, std::optional<int> position) {
  return {name, Accepts::Word, !position, position, words};
}

std::vector<std::string_view> words_of(const Parameter& parameter) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < parameter.words.size(); start += words.back().size() + 1) {
    words.push_back(parameter.words.substr(start, parameter.words.find('|', start) - start));
  }
  return words;
}

std::span<const Operation> operations() { return Table::get().operations(); }

const Operation* find_operation(std::string_view name) {
  const std::span<const Operation> all = operations();
  const auto found =
      std::ranges::lower_bound(all, name, {}, [](const Operation& row) -> std::string_view { return row.name; });
  return found != all.end() && found->name == name ? &*found : nullptr;
}

}  // namespace strida::executor
