// `pad`, and the many ways that NumPy lets its widths and values be spelled.
#include "strida/padding.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "strida/manipulation.hpp"

namespace strida::python {
namespace {

// A number, a pair, or one of those for each of `rank` axes, as one pair for each axis.
Array to_pairs(nb::handle object, int rank) {
  Array given = to_array({"pad"}, object, {.device = Device::cpu()});
  if (given.ndim() <= 2 && (given.size() == 1 || given.shape() == Shape(2))) given = reshape(given, given.size());
  try {
    return broadcast_to(given, {rank, 2});
  } catch (const ValueError&) {
    fail<ValueError>(
        "pad", "expected one pair, or one for each of " + std::to_string(rank) + " axes, but got " + describe(object));
  }
}

AxisEnds<std::int64_t> to_widths(nb::handle object, const Array& x) {
  AxisEnds<std::int64_t> widths(x.shape().size());
  if (PyDict_Check(object.ptr())) {
    for (const nb::handle entry : nb::borrow<nb::dict>(object).items()) {
      const std::int64_t axis = to_integer({"pad"}, entry[0]);
      if (axis < -x.ndim() || axis >= x.ndim()) {
        fail<AxisError>("pad", "axis " + std::to_string(axis) + " is out of bounds for shape " + to_string(x.shape()));
      }
      const Dims pair = to_dims({"pad"}, entry[1]);
      if (pair.empty() || pair.size() > 2) reject("pad", "a width or a pair of widths", entry[1]);
      widths[static_cast<std::size_t>(axis < 0 ? axis + x.ndim() : axis)] = {pair[0], pair.back()};
    }
    return widths;
  }
  const Array pairs = to_pairs(object, x.ndim());
  if (!is_integer(pairs.dtype())) reject("pad", "integer widths", object);
  const std::vector<std::int64_t> values = pairs.to_vector<std::int64_t>();
  for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] = {values[2 * axis], values[2 * axis + 1]};
  return widths;
}

PadMode to_pad_mode(const std::string& name) {
  // In the order of the enumeration.
  constexpr std::array names = {"constant", "edge",    "reflect", "symmetric", "wrap", "linear_ramp",
                                "maximum",  "minimum", "mean",    "median",    "empty"};
  std::string known;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<PadMode>(i);
    known.append("'").append(names[i]).append("', ");
  }
  fail<ValueError>("pad", "mode must be one of " + known + "but got '" + name + "'");
}

AxisEnds<Scalar> to_end_values(nb::handle object, const Array& x) {
  AxisEnds<Scalar> values;
  if (object.is_none()) return values;
  const Array pairs = to_pairs(object, x.ndim());
  // A weak real must fit an integer dtype, so NaN is an error and not some integer.
  const auto value = [&](int axis, int side) {
    const Scalar number = pairs(axis, side).item();
    return number.dtype() == float64 ? Scalar(number.to<double>()) : number;
  };
  for (int axis = 0; axis < x.ndim(); ++axis) values.emplace_back(value(axis, 0), value(axis, 1));
  return values;
}

Array pad_array(const Array& x, nb::handle widths, const std::string& mode, nb::handle constants, nb::handle ends,
                nb::handle lengths, const std::string& reflect_type) {
  if (reflect_type != "even" && reflect_type != "odd") {
    fail<ValueError>("pad", "reflect_type must be 'even' or 'odd', but got '" + reflect_type + "'");
  }
  return pad(x, to_widths(widths, x),
             {to_pad_mode(mode), to_end_values(constants, x), reflect_type == "odd", to_end_values(ends, x),
              lengths.is_none() ? AxisEnds<std::int64_t>() : to_widths(lengths, x)});
}

}  // namespace

void bind_padding(nb::module_& module) {
  define(module, "pad", "A new array with `pad_width` more elements before and after along each axis.", pad_array,
         "array"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(), "constant_values"_a = nb::none(),
         "end_values"_a = nb::none(), "stat_length"_a = nb::none(), "reflect_type"_a = "even");
}

}  // namespace strida::python
