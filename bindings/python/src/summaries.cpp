// The summaries that have a signature of their own. reductions.cpp binds the others.
#include "strida/summaries.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"

namespace strida::python {

using std::optional;

void bind_summaries(nb::module_& module) {
  define(
      module, "aminmax", "The smallest and the largest element.",
      [](const Array& x, const optional<Dims>& axis, bool keepdims) {
        auto [lowest, highest] = aminmax(x, {axis, keepdims});
        return to_tuple({std::move(lowest), std::move(highest)}, Role::Scalar);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false);
  define(
      module, "entropy", "`-sum(x * log(x))`, to which a zero adds nothing; `x` is not normalised first.",
      [](const Array& x, const optional<Dims>& axis, optional<double> base, const optional<Held>& out, bool keepdims) {
        return computed(entropy(x, {axis, base, keepdims}), out, Casting::SameKind);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "base"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false);
  define(
      module, "cosine_similarity", "The cosine of the angle between real vectors, or NaN if either is zero.",
      [](const Array& u, const Array& v, std::int64_t axis, bool keepdims) {
        return computed(cosine_similarity(u, v, {axis, keepdims}));
      },
      "u"_a, "v"_a, nb::kw_only(), "axis"_a = -1, "keepdims"_a = false);
  define(
      module, "count_not_close",
      "How many pairs are neither equal nor finite and within `eps * max(1, abs(a), abs(b))` of each other.",
      [](const Array& a, const Array& b, double eps, const optional<Dims>& axis, bool keepdims) {
        return computed(count_not_close(a, b, {eps, axis, keepdims}));
      },
      "a"_a, "b"_a, "eps"_a = 1e-5, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false);
}

}  // namespace strida::python
