// The steps that the engine reports, with their gradient rules.
#include "autodiff/primitive_rules.hpp"
#include "autodiff/recorder.hpp"
#include "core/fail.hpp"
#include "engine/engine.hpp"
#include "ops/composing.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"

namespace strida::autodiff {
namespace {

using tracing::Backward;
using tracing::Step;

void pass_through(Backward& pass) { pass.give(0, pass.gradient()); }

// For each element, the product of the others along `axis`. No division, so zeros are no special case.
Array product_of_others(const Array& x, std::int64_t axis) {
  const auto product_before = [&](const Array& values) {
    const Array products = cumulative_prod(values, {.axis = axis, .include_initial = true});
    return ops::sliced(products, static_cast<std::size_t>(axis), 0, x.shape()[axis]);
  };
  return product_before(x) * flip(product_before(flip(x, {.axis = axis})), {.axis = axis});
}

// The derivative of a reduction by each element. `result` has its reduced axes, with length one.
Array reduction_slope(Reduction reduction, Array x, const Array& result, const Dims& axes) {
  if (reduction == Reduction::SquaredDeviations) return 2 * (x - mean(x, {.axis = axes, .keepdims = true}));
  if (reduction == Reduction::Prod) {
    Array slope = ones_like(result);
    for (const std::int64_t axis : axes) {
      slope = slope * product_of_others(x, axis);
      x = prod(x, {.axis = axis, .keepdims = true});
    }
    return slope;
  }
  // Ties share the gradient equally.
  const Array wins = ((x == result) | isnan(x)).astype(x.dtype());
  return wins / sum(wins, {.axis = axes, .keepdims = true});
}

class EngineTracer final : public tracing::Tracer {
 public:
  std::unique_ptr<tracing::Recording> begin(std::string_view name, std::span<const Operand> inputs) override {
    return begin_recording(name, inputs);
  }

  void check_escape(const Array& array) override {
    if (!is_followed(array)) return;
    fail<TypeError>(
        "grad: an array that is being differentiated cannot become a plain number or leave Strida, since its gradient "
        "would be lost; use stop_gradient on it first");
  }

  Array cast(const Array& array, DType dtype, const Strides& strides) override {
    Step step("astype", {array});
    return step.record(engine::cast(array, dtype, strides), {}, pass_through);
  }

  Array apply(Primitive primitive, std::span<const Operand> operands, const Shape& shape, Device device) override {
    Step step(info(primitive).name, operands);
    Array result = engine::apply(primitive, operands, shape, device);
    if (!step || is_exact(result.dtype())) return result;
    return record_primitive(step, primitive, operands, std::move(result));
  }

  Array reduce(Reduction reduction, const Array& array, AxisMask mask, bool keepdims) override {
    Step step(name(reduction), {array});
    Array result = engine::reduce(reduction, array, mask, keepdims);
    if (!step || is_exact(result.dtype())) return result;
    Shape kept = array.shape();
    Dims axes;
    for (std::size_t axis = 0; axis < kept.size(); ++axis) {
      if (!has_axis(mask, axis)) continue;
      kept[axis] = 1;
      axes.push_back(static_cast<std::int64_t>(axis));
    }
    if (reduction == Reduction::Sum) {
      return step.record(result, {}, [kept](Backward& pass) { pass.give(0, reshape(pass.gradient(), kept)); });
    }
    return step.record_saving_result(result, {array}, [reduction, kept, axes](Backward& pass) {
      const Array slope = reduction_slope(reduction, pass.saved(0), reshape(pass.saved(1), kept), axes);
      pass.give(0, reshape(pass.gradient(), kept) * slope);
    });
  }

  Array roll(const Array& array, const Dims& shifts) override {
    Step step("roll", {array});
    return step.record(engine::roll(array, shifts), {}, [shifts](Backward& pass) {
      Dims back = shifts;
      for (std::size_t axis = 0; axis < back.size(); ++axis) back[axis] = -(shifts[axis] % pass.shape(0)[axis]);
      pass.give(0, engine::roll(pass.gradient(), back));
    });
  }

  Array concat(std::span<const Array> arrays, std::size_t axis, const Shape& shape, const Strides& strides) override {
    Step step("concat", arrays);
    std::vector<std::int64_t> bounds = {0};
    for (const Array& array : arrays) bounds.push_back(bounds.back() + (array.size() > 0 ? array.shape()[axis] : 0));
    return step.record(engine::concat(arrays, axis, shape, strides), {}, [axis, bounds](Backward& pass) {
      for (std::size_t piece = 0; piece + 1 < bounds.size(); ++piece) {
        if (pass.needs(piece)) pass.give(piece, ops::sliced(pass.gradient(), axis, bounds[piece], bounds[piece + 1]));
      }
    });
  }

  Array transfer(const Array& array, Device device) override {
    Step step("to_device", {array});
    return step.record(engine::transfer(array, device), {},
                       [home = array.device()](Backward& pass) { pass.give(0, pass.gradient().to_device(home)); });
  }

  void write(const Array& destination, const Operand& source) override {
    Step step("an assignment", {destination, source});
    step.check_write();
    engine::write(destination, source);
    step.record_write({}, [](Backward& pass) { pass.give(1, pass.gradient()); });
  }
};

}  // namespace

tracing::Tracer& engine_tracer() {
  static auto* const instance = new EngineTracer;
  return *instance;
}

}  // namespace strida::autodiff
