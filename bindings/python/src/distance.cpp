// The distances between vectors, which `strida.distance` exports.
#include "strida/distance.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace strida::python {
namespace {

using distance::Metric;

Metric to_metric(const std::string& name) {
  std::string known;
#define STRIDA_METRIC(function, enumerator, doc)    \
  if (name == #function) return Metric::enumerator; \
  known += #function ", ";
#include "strida/tables/metrics.def"
  if (name == "dot") return Metric::Dot;
  fail<ValueError>("cdist", "the metric must be " + known + "or dot, but got '" + name + "'");
}

template <Array (*function)(const Array&, const Array&, const distance::PairedOptions&)>
void define_paired(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& u, const Array& v, std::int64_t axis, bool keepdims) {
        return computed(function(u, v, {axis, keepdims}));
      },
      "u"_a, "v"_a, nb::kw_only(), "axis"_a = -1, "keepdims"_a = false);
}

}  // namespace

void bind_distance(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("_distance");
#define STRIDA_METRIC(name, enumerator, doc) define_paired<distance::name>(module, #name, doc);
#include "strida/tables/metrics.def"
  define(
      module, "cdist",
      "The distance from each row of `XA` to each row of `XB`; `metric` names a function here, or is 'dot'.",
      [](const Array& x, const Array& y, const std::string& metric) {
        return distance::cdist(x, y, {to_metric(metric)});
      },
      "XA"_a, "XB"_a, "metric"_a = "euclidean");
}

}  // namespace strida::python
