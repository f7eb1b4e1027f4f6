// The special functions, which `strida.special` exports.
#include "strida/special.hpp"

#include "define.hpp"
#include "mathematics.hpp"
#include "parts.hpp"
#include "sequences.hpp"

namespace strida::python {
namespace {

using std::optional;

Either log_of_sum(nb::handle a, const optional<Dims>& axis, nb::handle b, bool keepdims, bool return_sign) {
  const std::array objects = {a.ptr(), b.ptr()};
  const Call call{"logsumexp", objects};
  const ArrayArgument x(call, a);
  Array converted;
  special::LogsumexpOptions options = {.axis = axis, .keepdims = keepdims};
  if (!b.is_none()) options.b = to_operand(call, b, converted);
  if (!return_sign) return {computed(special::logsumexp(x, options)).object};
  auto [logarithm, sign] = special::logsumexp_with_sign(x, options);
  return {to_tuple({std::move(logarithm), std::move(sign)}, Role::Scalar)};
}

template <Array (*function)(const Array&, const special::SoftmaxOptions&)>
void define_along_axis(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](const Array& x, const optional<Dims>& axis) { return computed(function(x, {axis})); },
      "x"_a, "axis"_a = nb::none());
}

}  // namespace

void bind_special(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("_special");
  for (const Ufunc& function : special::ufuncs()) {
    module.attr(function.name().data()) = create_ufunc(parent.attr("ufunc"), function);
  }
  module.attr("psi") = module.attr("digamma");
  define(module, "logsumexp",
         "`log(sum(b * exp(a)))` without overflow; if `return_sign`, that of the sum's magnitude, and its sign.",
         log_of_sum, "a"_a, "axis"_a = nb::none(), "b"_a = nb::none(), "keepdims"_a = false, "return_sign"_a = false);
  define_along_axis<special::softmax>(module, "softmax", "`exp(x)` divided by its sum along `axis`.");
  define_along_axis<special::log_softmax>(module, "log_softmax",
                                          "`log(softmax(x))`, which stays finite where `softmax` rounds to zero.");
}

}  // namespace strida::python
