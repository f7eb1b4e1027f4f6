// The backward pass: each step's rule, from the last to the first.
#include <algorithm>

#include "autodiff/gradient_sum.hpp"
#include "autodiff/tape.hpp"
#include "core/fail.hpp"
#include "engine/engine.hpp"
#include "strida/conversion.hpp"
#include "strida/manipulation.hpp"
#include "strida/reductions.hpp"

namespace strida::autodiff {
namespace {

// Undoes the broadcasting of an operand, or applies it to a gradient that is the same along some axes.
Array with_shape(Array gradient, const Shape& shape) {
  if (gradient.shape() == shape) return gradient;
  const Shape common = broadcast_shapes(gradient.shape(), shape);
  if (gradient.shape() != common) gradient = broadcast_to(gradient, common);
  const std::size_t added = common.size() - shape.size();
  Dims axes;
  for (std::size_t axis = 0; axis < common.size(); ++axis) {
    if (common[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return reshape(axes.empty() ? gradient : sum(gradient, {.axis = axes, .keepdims = true}), shape);
}

class Pass final : public tracing::Backward {
 public:
  explicit Pass(const Tape& tape) : tape_(tape), sums_(tape.variables.size()) {}

  void add(std::string_view name, const Use& use, const Array& gradient) {
    const Variable& variable = checked_variable(name, use);
    const Array shaped = with_shape(gradient, use.layout.shape);
    sums_[use.variable].add(variable, use.layout, shaped.dtype() == use.dtype ? shaped : astype(shaped, use.dtype));
  }

  Array take(const Use& use) {
    return std::exchange(sums_[use.variable], {}).part(tape_.variables[use.variable], use.layout);
  }

  void run(const Entry& entry) {
    entry_ = &entry;
    reached_.clear();
    for (const auto& result : entry.results) reached_.push_back(result && !sums_[result->variable].is_zero());
    if (std::ranges::find(reached_, true) == reached_.end()) return;
    const Recipe& recipe = *entry.recipe;
    for (std::size_t input = 0; input < entry.inputs.size(); ++input) {
      if (needs(input)) checked_variable(recipe.name, use_of(input));
    }
    if (!recipe.rule) {
      fail<TypeError>("grad: there is no gradient rule for {}; use stop_gradient on its inputs, or custom_vjp",
                      recipe.name);
    }
    for (const auto& result : entry.results) {
      gradients_.push_back(!result ? Array() : entry.writes ? take_written(*result) : take(*result));
    }
    recipe.rule(*this);
    gradients_.clear();
  }

  Array gradient(std::size_t result) const override { return gradients_[result]; }
  bool has_gradient(std::size_t result) const override { return reached_[result]; }
  Array saved(std::size_t index) const override { return entry_->recipe->saved[index].values(); }
  // The bits of a number, read as an integer, have no gradient.
  bool needs(std::size_t input) const override { return entry_->inputs[input] && !is_exact(use_of(input).dtype); }
  const Shape& shape(std::size_t input) const override { return use_of(input).layout.shape; }
  void give(std::size_t input, const Array& gradient) override {
    if (needs(input)) add(entry_->recipe->name, use_of(input), gradient);
  }
  [[noreturn]] void refuse(std::size_t input) const override {
    fail<TypeError>("grad: there is no gradient rule for {} by its input {}; use stop_gradient on that, or custom_vjp",
                    entry_->recipe->name, input);
  }

 private:
  const Use& use_of(std::size_t input) const { return entry_->inputs[input].value(); }  // NOLINT(*-optional-access)

  const Variable& checked_variable(std::string_view name, const Use& use) const {
    const Variable& variable = tape_.variables[use.variable];
    if (is_complex(variable.dtype)) {
      fail<TypeError>("grad: cannot differentiate {} of {}: only real numbers have gradients", name, variable.dtype);
    }
    if (use.dtype != variable.dtype) {
      fail<TypeError>("grad: cannot differentiate {} through a view of {} as {}", name, variable.dtype, use.dtype);
    }
    return variable;
  }

  // What the write left alone passes straight to the storage's earlier content.
  Array take_written(const Use& written) {
    const Variable& variable = checked_variable(entry_->recipe->name, written);
    GradientSum rest = std::exchange(sums_[written.variable], {});
    Array gradient = rest.read(variable, written.layout);
    if (const auto& before = entry_->inputs[0]) {
      rest.clear(variable, written.layout);
      sums_[before->variable].add(std::move(rest));
    }
    return gradient;
  }

  const Tape& tape_;
  std::vector<GradientSum> sums_;
  const Entry* entry_ = nullptr;
  std::vector<bool> reached_;
  std::vector<Array> gradients_;
};

}  // namespace

std::vector<Array> run_backward(Tape& tape, std::span<const Array> cotangents, bool consume) {
  Pass pass(tape);
  for (std::size_t output = 0; output < cotangents.size(); ++output) {
    if (const auto& use = tape.outputs[output]) pass.add("an output", *use, cotangents[output]);
  }
  for (std::size_t index = tape.entries.size(); index-- > 0;) {
    pass.run(tape.entries[index]);
    if (consume) tape.entries.pop_back();
  }
  std::vector<Array> gradients;
  for (const auto& argument : tape.arguments) gradients.push_back(argument ? pass.take(*argument) : Array());
  return gradients;
}

}  // namespace strida::autodiff
