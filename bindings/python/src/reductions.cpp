// Reductions and products. A reduction is a method too where it is one in NumPy, and has NumPy's order of arguments.
#include "strida/reductions.hpp"

#include "define.hpp"
#include "keywords.hpp"
#include "parts.hpp"
#include "strida/masked.hpp"
#include "strida/nan_reductions.hpp"
#include "strida/products.hpp"
#include "strida/statistics.hpp"
#include "strida/summaries.hpp"

namespace strida::python {
namespace {

using std::optional;

enum class Form : bool { Function, FunctionAndMethod };

template <Form form, class Function, class... Names>
void define_reduction(nb::module_& module, const char* name, const char* doc, Function function,
                      const Names&... names) {
  if constexpr (form == Form::Function) {
    define(module, name, doc, function, "a"_a, names...);
  } else {
    define_with_method(module, name, doc, function, names...);
  }
}

template <Array (*reduce)(const Array&, const SumOptions&, const Terms&), Form form>
void define_sum(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, bool keepdims,
         const optional<Scalar>& initial, const Where& where) {
        return computed(reduce(x, {axis, dtype, keepdims}, {where.mask, initial}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false,
      "initial"_a = nb::none(), "where"_a = true);
}

template <Array (*reduce)(const Array&, const SumOptions&, const Sample&), Form form>
void define_mean(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, bool keepdims,
         const Where& where) {
        return computed(reduce(x, {axis, dtype, keepdims}, {where.mask}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, nb::kw_only(),
      "where"_a = true);
}

using Spread = Array (*)(const Array&, const VarianceOptions&, const CenteredSample&);

template <Spread reduce, Form form>
void define_spread(nb::module_& module, const char* name, const char* doc) {
  static const char* const operation = name;
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, double ddof,
         bool keepdims, const Where& where, const optional<Array>& mean, optional<double> correction) {
        if (correction && ddof != 0) {
          fail<ValueError>(operation, "ddof and correction are one argument, so give only one");
        }
        return computed(reduce(x, {axis, dtype, correction.value_or(ddof), keepdims}, {where.mask, mean}), out,
                        Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "ddof"_a = 0, "keepdims"_a = false,
      nb::kw_only(), "where"_a = true, "mean"_a = nb::none(), "correction"_a = nb::none());
}

using Selector = Array (*)(const Array&, const ReduceOptions&, const Terms&);

template <Selector reduce, Form form>
void define_selection(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims,
         const optional<Scalar>& initial, const Where& where) {
        return computed(reduce(x, {axis, keepdims}, {where.mask, initial}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, "initial"_a = nb::none(), "where"_a = true);
}

template <Selector reduce, Form form>
void define_test(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims, const Where& where) {
        return computed(reduce(x, {axis, keepdims}, {where.mask}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, nb::kw_only(), "where"_a = true);
}

template <Array (*reduce)(const Array&, const ArgReduceOptions&), Form form>
void define_position(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, optional<std::int64_t> axis, const optional<Held>& out, bool keepdims) {
        return computed(reduce(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), nb::kw_only(), "keepdims"_a = false);
}

template <Array (*reduce)(const Array&, const ReduceOptions&), Form form>
void define_range(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims) {
        return computed(reduce(x, {axis, keepdims}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false);
}

template <Array (*reduce)(const Array&, const ReduceOptions&), Form form>
void define_summary(nb::module_& module, const char* name, const char* doc) {
  static_assert(form == Form::Function);
  define(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims) {
        return computed(reduce(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(), "keepdims"_a = false);
}

template <Array (*find)(const Array&, const ArgReduceOptions&), Form form>
void define_search(nb::module_& module, const char* name, const char* doc) {
  static_assert(form == Form::Function);
  define(
      module, name, doc,
      [](const Array& x, optional<std::int64_t> axis, const optional<Held>& out, bool keepdims) {
        return computed(find(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(), "keepdims"_a = false);
}

}  // namespace

void bind_reductions(nb::module_& module) {
#define STRIDA_REDUCTION(name, function, form, is_method, doc) \
  define_##form<function, Form{is_method}>(module, #name, doc);
#include "strida/tables/reductions.def"
  define(
      module, "matmul", "The matrix product `x1 @ x2` over the last two axes, with the other axes broadcast.",
      [](const Array& x1, const Array& x2, const optional<Held>& out) {
        return computed(matmul(x1, x2), out, Casting::SameKind);
      },
      "x1"_a, "x2"_a, "out"_a = nb::none());
}

}  // namespace strida::python
