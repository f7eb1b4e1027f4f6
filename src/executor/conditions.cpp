// Rows that test elements: alone, against a value that a mode chooses how to compare with, or against each other.
#include "executor/call.hpp"
#include "executor/subarrays.hpp"
#include "ops/bodies.hpp"
#include "strida/closeness.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/operators.hpp"
#include "strida/statistics.hpp"
#include "strida/summaries.hpp"

namespace strida::executor {
namespace {

using forms::elementwise;
using ops::magnitude;

// The positions are libnd4j's numbers, which callers may pass in place of the words.
enum class Mode : std::uint8_t {
  Close,
  NotClose,
  Less,
  Greater,
  LessEqual,
  GreaterEqual,
  AbsLess,
  AbsGreater,
  Inf,
  Nan,
  Equal,
  NotEqual,
  AbsGreaterEqual,
  AbsLessEqual,
  Finite,
  NotFinite,
};
constexpr std::string_view mode_words =
    "close|not_close|less|greater|less_equal|greater_equal|abs_less|abs_greater|inf|nan|equal|not_equal|"
    "abs_greater_equal|abs_less_equal|finite|not_finite";

/// `abs(a - b)`, which for integers neither wraps round nor goes through floating point.
Array gap(const Array& a, Operand b) {
  const DType common = result_type(a, b);
  if (!ops::is_exact(common)) return abs(a - b);
  const Array wide = ops::convert("gap", a, common == uint64 ? uint64 : int64);
  return astype(maximum(wide, b), uint64) - astype(minimum(wide, b), uint64);
}

Array matches(const Array& x, const Call& call) {
  const Scalar& value = call.number("value");
  switch (call.choice<Mode>("mode")) {
    case Mode::Close:
      return gap(x, value) <= call.number("eps");
    case Mode::NotClose:
      return gap(x, value) > call.number("eps");
    case Mode::Less:
      return x < value;
    case Mode::Greater:
      return x > value;
    case Mode::LessEqual:
      return x <= value;
    case Mode::GreaterEqual:
      return x >= value;
    case Mode::AbsLess:
      return magnitude(x) < value;
    case Mode::AbsGreater:
      return magnitude(x) > value;
    case Mode::Inf:
      return isinf(x);
    case Mode::Nan:
      return isnan(x);
    case Mode::Equal:
      return x == value;
    case Mode::NotEqual:
      return x != value;
    case Mode::AbsGreaterEqual:
      return magnitude(x) >= value;
    case Mode::AbsLessEqual:
      return magnitude(x) <= value;
    case Mode::Finite:
      return isfinite(x);
    case Mode::NotFinite:
      break;
  }
  return !isfinite(x);
}

template <Search search>
Array position_of_match(const Call& call) {
  return search_along(search, matches(call.array(0), call), call.axes(), call.keepdims());
}

void add_matching(Table& table) {
  const Parameter x = required("x");
  const Parameter mode = word("mode", mode_words, std::nullopt);
  const Parameter value = optional("value", Accepts::Number, 0);
  const Parameter eps = real_number("eps", 1e-5);
  table.add(elementwise, "match", "Whether `x` relates to `value` as `mode` says; close means within `eps`.", {x},
            {mode, value, eps}, [](const Call& call) { return matches(call.array(0), call); });
  table.add(elementwise, "replace_matches", "`replacement` where `x` matches, and `x` elsewhere.",
            {x, operand("replacement")}, {mode, value, eps},
            [](const Call& call) { return where(matches(call.array(0), call), call.operand(1), call.array(0)); });
  table.add(elementwise, "copy_matches", "`source` where `source` matches, and `x` elsewhere.",
            {operand("x"), required("source")}, {mode, value, eps},
            [](const Call& call) { return where(matches(call.array(1), call), call.array(1), call.operand(0)); });
  const Parameters reducing = {mode, value, eps, keepdims()};
  table.add(forms::reduction, "count_matches", "How many elements match.", {x}, reducing, [](const Call& call) {
    return count_nonzero(matches(call.array(0), call), {call.axes(), call.keepdims()});
  });
  table.add(forms::index_reduction, "first_match", "The position of the first element that matches, or else -1.", {x},
            reducing, position_of_match<first_index>);
  table.add(forms::index_reduction, "last_match", "The position of the last element that matches, or else -1.", {x},
            reducing, position_of_match<last_index>);
}

Array is_nan(const Array& x) { return isnan(x); }
Array is_inf(const Array& x) { return isinf(x); }
Array is_finite(const Array& x) { return isfinite(x); }
Array is_not_finite(const Array& x) { return !isfinite(x); }
Array is_positive(const Array& x) { return x > 0; }
Array is_negative(const Array& x) { return x < 0; }
Array is_zero(const Array& x) { return x == 0; }

template <Array (*test)(const Array&)>
void add_test(Table& table, const char* name, const char* doc) {
  table.add(elementwise, name, doc, {required("x")}, {}, [](const Call& call) { return test(call.array(0)); });
}

template <Array (*reduce)(const Array&, const ReduceOptions&), Array (*test)(const Array&)>
void add_reduced_test(Table& table, const char* name, const char* doc) {
  table.add(forms::reduction, name, doc, {required("x")}, {keepdims()},
            [](const Call& call) { return reduce(test(call.array(0)), {call.axes(), call.keepdims()}); });
}

void add_tests(Table& table) {
  add_test<is_not_finite>(table, "is_not_finite", "Whether `x` is infinite or NaN.");
  add_test<is_positive>(table, "is_positive", "Whether `x > 0`.");
  add_test<is_negative>(table, "is_negative", "Whether `x < 0`.");
  add_reduced_test<any, is_nan>(table, "any_nan", "Whether any element is NaN.");
  add_reduced_test<any, is_inf>(table, "any_inf", "Whether any element is infinite.");
  add_reduced_test<any, is_not_finite>(table, "any_not_finite", "Whether any element is infinite or NaN.");
  add_reduced_test<any, is_positive>(table, "any_positive", "Whether any element is above zero.");
  add_reduced_test<any, is_negative>(table, "any_negative", "Whether any element is below zero.");
  add_reduced_test<all, is_finite>(table, "all_finite", "Whether every element is finite.");
  add_reduced_test<count_nonzero, is_zero>(table, "count_zero", "How many elements are zero.");
}

Array truth_of(const Call& call, std::size_t position) {
  const Operand x = call.operand(position);
  return call.converted(position, ops::own_dtype(x)) != call.number("false_value");
}

template <Array (*combine)(Operand, Operand)>
Array combine_truths(const Call& call) {
  return combine(truth_of(call, 0), truth_of(call, 1));
}

void add_logic(Table& table) {
  const Parameters pair = {operand("x1"), operand("x2")};
  const Parameters value = {required("false_value", Accepts::Number)};
  table.add(elementwise, "logical_nand", "Whether either is zero.", pair, {},
            [](const Call& call) { return !logical_and(call.operand(0), call.operand(1)); });
  table.add(elementwise, "logical_and_with", "Whether both differ from `false_value`.", pair, value,
            combine_truths<logical_and>);
  table.add(elementwise, "logical_or_with", "Whether either differs from `false_value`.", pair, value,
            combine_truths<logical_or>);
  table.add(elementwise, "logical_xor_with", "Whether exactly one differs from `false_value`.", pair, value,
            combine_truths<logical_xor>);
  table.add(elementwise, "logical_not_with", "Whether `x` equals `false_value`.", {operand("x")}, value,
            [](const Call& call) { return !truth_of(call, 0); });
}

Array are_nearly_equal(const Call& call) {
  const Array other = call.converted(1, result_type(call.operand(0), call.operand(1)));
  return count_not_close(call.array(0), other, {.eps = call.real("eps"), .axis = Axes()}) == 0;
}

void add_closeness(Table& table) {
  const Parameters pair = {required("x1"), operand("x2")};
  const CloseOptions close;
  table.add(elementwise, "isclose", "Whether `abs(x1 - x2) <= atol + rtol * abs(x2)`.", pair,
            {real_number("rtol", close.rtol), real_number("atol", close.atol), flag("equal_nan")},
            [](const Call& call) {
              return isclose(call.operand(0), call.operand(1),
                             {call.real("rtol"), call.real("atol"), call.flag("equal_nan")});
            });
  table.add(elementwise, "within_epsilon", "Whether `abs(x1 - x2) <= eps`.", pair, {real_number("eps", 1e-12)},
            [](const Call& call) { return gap(call.array(0), call.operand(1)) <= call.number("eps"); });
  table.add(elementwise, "nearly_equal",
            "Whether the two are equal, or finite and within `eps * max(1, abs(x1), abs(x2))` of each other.", pair,
            {real_number("eps", CountNotCloseOptions().eps)}, are_nearly_equal);
  table.add(elementwise, "relative_error_exceeds",
            "Whether `relative_error(x1, x2) > threshold` and `abs(x1 - x2) >= min_absolute`.", pair,
            {required("threshold", Accepts::Real), optional("min_absolute", Accepts::Real, 0)}, [](const Call& call) {
              return (relative_error(call.array(0), call.operand(1)) > call.number("threshold")) &
                     (gap(call.array(0), call.operand(1)) >= call.number("min_absolute"));
            });
  table.add(forms::other, "array_equal", "Whether the two have the same shape and equal elements, as a 0-d array.",
            {required("x1"), required("x2")}, {}, [](const Call& call) {
              if (call.array(0).shape() != call.array(1).shape()) return zeros({}, {bool_, call.device()});
              return all(call.array(0) == call.array(1));
            });
}

}  // namespace

void add_conditions(Table& table) {
  add_matching(table);
  add_tests(table);
  add_logic(table);
  add_closeness(table);
}

}  // namespace strida::executor
