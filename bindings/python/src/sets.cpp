// Distinct elements, and arrays as sets.
#include "strida/sets.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"

namespace strida::python {
namespace {

using std::optional;

Either find_unique(const Array& x, bool return_index, bool return_inverse, bool return_counts,
                   optional<std::int64_t> axis, bool equal_nan, bool /*sorted*/) {
  UniqueDetails found = unique_with_details(x, {axis, equal_nan, return_index, return_inverse, return_counts});
  std::vector<Array> results = {std::move(found.values)};
  if (return_index) results.push_back(std::move(found.indices));
  if (return_inverse) results.push_back(std::move(found.inverse_indices));
  if (return_counts) results.push_back(std::move(found.counts));
  return one_or_tuple(std::move(results));
}

Array find_members(Operand elements, Operand candidates, bool /*assume_unique*/, bool invert,
                   const optional<std::string>& kind) {
  if (kind && kind != "sort" && kind != "table") {
    fail<ValueError>("isin", "kind must be None, 'sort' or 'table', but got '" + *kind + "'");
  }
  return isin(elements, candidates, {invert});
}

Either intersect(const Array& a, const Array& b, bool assume_unique, bool return_indices) {
  if (!return_indices) return one_or_tuple({intersect1d(a, b, {assume_unique})});
  const Intersection found = intersect1d_with_indices(a, b, {assume_unique});
  return one_or_tuple({found.values, found.first_indices, found.second_indices});
}

}  // namespace

void bind_sets(nb::module_& module) {
  define(module, "unique", "The distinct elements or slices, sorted, and if asked where and how often they occur.",
         find_unique, "ar"_a, "return_index"_a = false, "return_inverse"_a = false, "return_counts"_a = false,
         "axis"_a = nb::none(), nb::kw_only(), "equal_nan"_a = true, "sorted"_a = true);
  define(module, "unique_values", "The distinct elements, sorted, with every NaN distinct.", unique_values, "x"_a);
  define(module, "isin", "Whether each of `element` equals any of `test_elements`.", find_members, "element"_a,
         "test_elements"_a, "assume_unique"_a = false, "invert"_a = false, nb::kw_only(), "kind"_a = nb::none());
  define(module, "intersect1d", "The distinct elements that are in both arrays, sorted, and if asked where they are.",
         intersect, "ar1"_a, "ar2"_a, "assume_unique"_a = false, "return_indices"_a = false);
  define(module, "union1d", "The distinct elements that are in either array, sorted.", union1d, "ar1"_a, "ar2"_a);
  define(
      module, "setdiff1d", "The distinct elements of `ar1` that are not in `ar2`, sorted unless `assume_unique`.",
      [](const Array& a, const Array& b, bool assume_unique) { return setdiff1d(a, b, {assume_unique}); }, "ar1"_a,
      "ar2"_a, "assume_unique"_a = false);
  define(
      module, "setxor1d", "The distinct elements that are in just one of the arrays, sorted.",
      [](const Array& a, const Array& b, bool assume_unique) { return setxor1d(a, b, {assume_unique}); }, "ar1"_a,
      "ar2"_a, "assume_unique"_a = false);
}

}  // namespace strida::python
