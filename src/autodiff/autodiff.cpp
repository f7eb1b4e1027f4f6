// The public functions: they check what goes in and out, around one recording and one backward pass.
#include "strida/autodiff.hpp"

#include <algorithm>

#include "autodiff/recorder.hpp"
#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "strida/creation.hpp"

namespace strida {

Array stop_gradient(const Array& x) {
  const tracing::Pause pause;
  return engine::copy_like(x);
}

bool is_differentiated(const Array& x) { return tracing::tracer() != nullptr && autodiff::is_followed(x); }

namespace flat {
namespace {

// An array without its values.
struct Outline {
  Shape shape;
  DType dtype;
  Device device;

  Array zeros() const { return strida::zeros(shape, {.dtype = dtype, .device = device}); }
};

std::vector<Outline> outlines_of(std::span<const Array> arrays) {
  std::vector<Outline> outlines;
  for (const Array& array : arrays) outlines.push_back({array.shape(), array.dtype(), array.device()});
  return outlines;
}

// These stay pending, and kernels read through them. They keep an argument apart from other names for its storage.
Arrays copies_of(std::span<const Array> arrays) {
  Arrays copies;
  for (const Array& array : arrays) copies.push_back(engine::copy_like(array));
  return copies;
}

void check_gradients(std::string_view name, std::string_view owner, std::span<const Array> gradients,
                     std::span<const Outline> outlines) {
  if (gradients.size() != outlines.size()) {
    fail<ValueError>("{}: got {} gradients for {} {}s", name, gradients.size(), outlines.size(), owner);
  }
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    if (gradients[i].shape() != outlines[i].shape) {
      fail<ValueError>("{}: {} {} has shape {}, but its gradient has shape {}", name, owner, i, outlines[i].shape,
                       gradients[i].shape());
    }
    ops::check_same_device(name, outlines[i].device, gradients[i].device());
    if (!is_complex(outlines[i].dtype)) ops::check_real(name, gradients[i].dtype());
  }
}

struct Run {
  std::shared_ptr<autodiff::Tape> tape;
  std::vector<Outline> arguments;

  // Each gradient is the caller's to write.
  Arrays backward(std::span<const Array> cotangents, bool consume) const {
    Arrays gradients = autodiff::run_backward(*tape, cotangents, consume);
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      Array& gradient = gradients[i];
      if (element_count(arguments[i].shape) == 0) gradient = arguments[i].zeros();
      const bool is_own = gradient.is_writable() && gradient.size() == tracing::storage_size(gradient);
      if (!is_own || !tracing::is_only_handle(gradient)) gradient = engine::copy_like(gradient);
    }
    return gradients;
  }
};

Run record(std::string_view name, const Function& function, std::span<const Array> arguments, Arrays& outputs) {
  for (const Array& argument : arguments) {
    if (!is_floating(argument.dtype())) {
      fail<TypeError>("{}: needs real floating-point arrays to differentiate by, but got {}", name, argument.dtype());
    }
  }
  const Arrays copies = copies_of(arguments);
  autodiff::Recorder recorder(copies);
  outputs = function(copies);
  return {recorder.finish(outputs), outlines_of(arguments)};
}

}  // namespace

Linearization vjp(const Function& function, std::span<const Array> arguments) {
  Arrays outputs;
  const Run run = record("vjp", function, arguments, outputs);
  return {outputs, [run, outlines = outlines_of(outputs)](std::span<const Array> cotangents) {
            check_gradients("vjp", "output", cotangents, outlines);
            return run.backward(cotangents, false);
          }};
}

std::pair<Arrays, Arrays> value_and_grad(const Function& function, std::span<const Array> arguments) {
  Arrays outputs;
  const Run run = record("grad", function, arguments, outputs);
  if (outputs.empty()) fail<TypeError>("grad: the function must return a real 0-d array, but returned no array");
  if (const Array& value = outputs[0]; value.ndim() != 0 || !is_floating(value.dtype())) {
    fail<TypeError>("grad: the function must return a real floating-point 0-d array, but returned {} of shape {}",
                    value.dtype(), value.shape());
  }
  const Array one = ones_like(outputs[0]);
  return {outputs, run.backward({&one, 1}, true)};
}

Arrays custom_vjp(const std::function<CustomStep(std::span<const Array>)>& forward, std::span<const Array> arguments) {
  // The rule stands in for the function on the innermost tape alone. Outer tapes record the function and the rule like
  // any other code, and so meet the rule again if `forward` calls the function that has it.
  const auto tape = tracing::tracer() != nullptr ? autodiff::innermost_tape(arguments) : nullptr;
  const Arrays copies = copies_of(arguments);
  if (tape == nullptr) return forward(copies).outputs;
  const auto recording =
      autodiff::begin_recording("custom_vjp", std::vector<Operand>(arguments.begin(), arguments.end()), tape);
  autodiff::stop_following(*tape, copies);
  CustomStep custom = forward(copies);
  if (std::ranges::any_of(custom.outputs, [&](const Array& output) { return autodiff::is_followed(output, tape); })) {
    fail<TypeError>("custom_vjp: the function uses an array that is being differentiated; pass it as an argument");
  }
  if (!custom.backward) fail<ValueError>("custom_vjp: the function returned no rule");
  if (recording == nullptr || custom.outputs.empty()) return custom.outputs;

  Arrays outputs = copies_of(custom.outputs);
  const auto rule = [backward = std::move(custom.backward), count = custom.residuals.size(),
                     inputs = outlines_of(copies), results = outlines_of(outputs)](tracing::Backward& pass) {
    Arrays residuals;
    Arrays gradients;
    for (std::size_t i = 0; i < count; ++i) residuals.push_back(engine::copy_like(pass.saved(i)));
    for (std::size_t i = 0; i < results.size(); ++i) {
      gradients.push_back(pass.has_gradient(i) ? engine::copy_like(pass.gradient(i)) : results[i].zeros());
    }
    const Arrays given = backward(residuals, gradients);
    check_gradients("custom_vjp", "argument", given, inputs);
    for (std::size_t i = 0; i < given.size(); ++i) pass.give(i, engine::copy_like(given[i]));
  };
  recording->finish(outputs, custom.residuals, false, rule);
  return outputs;
}

}  // namespace flat
}  // namespace strida
