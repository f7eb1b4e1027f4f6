// Reductions of magnitudes, entropies, the positions of true elements, and the agreement of two arrays.
#include "strida/summaries.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"

namespace strida::python {
namespace {

using std::optional;

template <Array (*reduce)(const Array&, const ReduceOptions&)>
void define_summary(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims) {
        return computed(reduce(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(), "keepdims"_a = false);
}

template <Array (*find)(const Array&, const ArgReduceOptions&)>
void define_position(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, optional<std::int64_t> axis, const optional<Held>& out, bool keepdims) {
        return computed(find(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "x"_a, "axis"_a = nb::none(), nb::kw_only(), "out"_a = nb::none(), "keepdims"_a = false);
}

}  // namespace

void bind_summaries(nb::module_& module) {
  define_summary<abs_max>(module, "abs_max", "The largest magnitude; signed integers give int64.");
  define_summary<abs_min>(module, "abs_min", "The smallest magnitude; signed integers give int64.");
  define_summary<abs_sum>(module, "abs_sum", "The sum of the magnitudes.");
  define_summary<abs_mean>(module, "abs_mean", "The mean of the magnitudes.");
  define_summary<rms>(module, "rms", "The square root of the mean of the squared magnitudes.");
  define_position<abs_argmax>(module, "abs_argmax", "The first position of the largest magnitude, or of a NaN.");
  define_position<abs_argmin>(module, "abs_argmin", "The first position of the smallest magnitude, or of a NaN.");
  define_position<first_index>(module, "first_index", "The position of the first non-zero element, or else -1.");
  define_position<last_index>(module, "last_index", "The position of the last non-zero element, or else -1.");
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
