// The reductions, each composed of casts, one or two engine reductions and a little arithmetic, all deferred.
#include "strida/reductions.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/promotion.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

/// The checked axes of one call.
class Reducer {
 public:
  Reducer(std::string_view name, const Array& x, const Axes& axes, bool keepdims)
      : name_(name), axes_(axis_mask(name, axes, x.shape().size())), keepdims_(keepdims) {
    const Shape& shape = x.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (has_axis(axes_, axis)) count_ *= shape[axis];
    }
  }

  /// How many elements go into each result.
  double count() const { return static_cast<double>(count_); }

  Array as(Array x, DType dtype) const { return convert(name_, std::move(x), dtype); }

  /// Reduces `x` in its accumulator dtype. No elements give `identity`, or an error if there is none.
  Array reduce(Reduction reduction, const Array& x, std::optional<int> identity = std::nullopt) const {
    const DType dtype = accumulator(x.dtype());
    if (gives_position(reduction)) check_shape(name_, result_shape(x), int64);
    if (count_ != 0) return engine::reduce(reduction, as(x, dtype), axes_, keepdims_);
    if (!identity) fail<ValueError>("{}: cannot reduce an axis of length zero, in shape {}", name_, x.shape());
    const Shape shape = result_shape(x);
    check_shape(name_, shape, dtype);
    return engine::fill(shape, c_strides(shape), Scalar(*identity).astype(dtype), x.device());
  }

  /// The sum of `x` converted to `dtype`, in that dtype's accumulator.
  Array total(const Array& x, DType dtype) const {
    return reduce(dtype == bool_ ? Reduction::Max : Reduction::Sum, as(x, dtype), 0);
  }

 private:
  Shape result_shape(const Array& x) const {
    Shape shape;
    for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
      if (!has_axis(axes_, axis) || keepdims_) shape.push_back(has_axis(axes_, axis) ? 1 : x.shape()[axis]);
    }
    return shape;
  }

  std::string_view name_;
  AxisMask axes_;
  bool keepdims_;
  std::int64_t count_ = 1;
};

/// For the functions in which NumPy lets a 0-d array have an axis 0.
template <class Options>
Reducer lenient_reducer(std::string_view name, const Array& x, const Options& options) {
  const Axes& axes = options.axis;
  if (x.ndim() == 0 && names_only_axis(axes)) return {name, x, std::nullopt, options.keepdims};
  return {name, x, axes, options.keepdims};
}

Array spread(std::string_view name, const Array& x, const VarianceOptions& options, bool take_root) {
  const Reducer reducer(name, x, options.axis, options.keepdims);
  const DType dtype = options.dtype.value_or(real_dtype(inexact(x.dtype())));
  const DType working = accumulator(real_dtype(inexact(dtype)));
  const auto deviations = [&](const Array& part) {
    return reducer.reduce(Reduction::SquaredDeviations, reducer.as(part, working), 0);
  };
  const Array squares = is_complex(x.dtype()) ? deviations(deferred_component(Primitive::Real, x)) +
                                                    deviations(deferred_component(Primitive::Imag, x))
                                              : deviations(x);
  const Array variance = squares / std::max(reducer.count() - options.correction, 0.0);
  return reducer.as(take_root ? gradients::root(variance) : variance, dtype);
}

}  // namespace

Array sum(const Array& x, const SumOptions& options) {
  const Reducer reducer = lenient_reducer("sum", x, options);
  const DType dtype = options.dtype.value_or(total_dtype(x.dtype()));
  return reducer.as(reducer.total(x, dtype), dtype);
}

Array prod(const Array& x, const SumOptions& options) {
  const Reducer reducer = lenient_reducer("prod", x, options);
  const DType dtype = options.dtype.value_or(total_dtype(x.dtype()));
  return reducer.as(reducer.reduce(dtype == bool_ ? Reduction::Min : Reduction::Prod, reducer.as(x, dtype), 1), dtype);
}

Array mean(const Array& x, const SumOptions& options) {
  const Reducer reducer("mean", x, options.axis, options.keepdims);
  const DType dtype = options.dtype.value_or(inexact(x.dtype()));
  return reducer.as(reducer.total(x, dtype) / reducer.count(), dtype);
}

Array var(const Array& x, const VarianceOptions& options) { return spread("var", x, options, false); }

Array stddev(const Array& x, const VarianceOptions& options) { return spread("std", x, options, true); }

Array min(const Array& x, const ReduceOptions& options) {
  const Reducer reducer = lenient_reducer("min", x, options);
  return reducer.as(reducer.reduce(Reduction::Min, x), x.dtype());
}

Array max(const Array& x, const ReduceOptions& options) {
  const Reducer reducer = lenient_reducer("max", x, options);
  return reducer.as(reducer.reduce(Reduction::Max, x), x.dtype());
}

Array any(const Array& x, const ReduceOptions& options) { return lenient_reducer("any", x, options).total(x, bool_); }

Array all(const Array& x, const ReduceOptions& options) {
  const Reducer reducer = lenient_reducer("all", x, options);
  return reducer.reduce(Reduction::Min, reducer.as(x, bool_), 1);
}

Array argmin(const Array& x, const ArgReduceOptions& options) {
  return lenient_reducer("argmin", x, options).reduce(Reduction::ArgMin, x);
}

Array argmax(const Array& x, const ArgReduceOptions& options) {
  return lenient_reducer("argmax", x, options).reduce(Reduction::ArgMax, x);
}

}  // namespace strida
