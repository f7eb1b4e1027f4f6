// One call of a generator's method: its shape, device and checks, and the standard draws that it is composed from.
#pragma once

#include <cstdint>
#include <forward_list>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "program/primitive.hpp"
#include "strida/operators.hpp"
#include "strida/random.hpp"

namespace strida::ops {

/// The dtypes that a distribution can give.
enum class Outcome : std::uint8_t { Real, RealOrComplex, Count };

/// The first draw takes one position of the stream for each element. Every further one uses the same positions under
/// another key, so a generator advances by the number of elements whatever the distribution.
class Draws {
 public:
  Draws(std::string_view name, random::Generator& generator, const random::DrawOptions& options,
        std::initializer_list<Operand> parameters = {}, Outcome outcome = Outcome::Real);

  std::string_view name() const { return name_; }
  DType dtype() const { return dtype_; }
  /// The real dtype, float32 or float64, that is enough for `dtype()`.
  DType precision() const;
  const Shape& shape() const { return shape_; }
  Device device() const { return device_; }

  /// A parameter in `dtype`, which lives as long as this object. A number stays a number.
  Operand operand(const Operand& parameter, DType dtype = float64);
  /// The same as an array, to compute with.
  Array array(const Operand& parameter, DType dtype = float64) const;

  // Checks come before the first draw, which waits once for all those on arrays. `rule` says what must hold.

  /// Refuses the parameters wherever `is_wrong` holds. It gets them as `Number`s, or as arrays if any is one.
  template <class Number = double, class Test, class... Operands>
  void refuse(std::string_view rule, const Test& is_wrong, const Operands&... parameters) {
    if ((parameters.is_array() || ...)) {
      refuse_where(rule, is_wrong(array(parameters, dtype_of<Number>)...), {parameters...});
    } else if (is_wrong(operand(parameters, dtype_of<Number>).scalar().template to<Number>()...)) {
      fail_rule(rule, {parameters.scalar()...}, false);
    }
  }
  /// `parameters` broadcast to the shape of `wrong`, and outlive the first draw.
  void refuse_where(std::string_view rule, Array wrong, std::vector<Operand> parameters, bool overflows = false);
  [[noreturn]] void fail_rule(std::string_view rule, const std::vector<Scalar>& values, bool overflows) const;
  // As in NumPy, NaN passes these two, and gives NaN.
  void refuse_negative(std::string_view rule, const Operand& parameter);
  void refuse_unless_positive(std::string_view rule, const Operand& parameter);
  void refuse_unless_chance(std::string_view rule, const Operand& parameter);
  /// Waits for the checks now, without drawing.
  void run_checks();

  /// In [0, `scale`).
  Array uniform(DType dtype = float64, const Operand& scale = 1);
  /// In (0, 1), and as likely near one end as near the other.
  Array open_uniform();
  Array normal(DType dtype = float64, const Operand& scale = 1);
  Array exponential(DType dtype = float64, const Operand& scale = 1);
  /// From 0 to `highest`, in its dtype, which is uint32 or uint64.
  Array integer(const Operand& highest);
  /// From 0 to `highest`, in whichever of those two dtypes is quicker.
  Array integer_up_to(std::uint64_t highest);
  /// 64 random bits, as uint64.
  Array bits();
  Array gamma(const Operand& shape);
  /// Its logarithm, which stays finite where a small shape makes the draw underflow.
  Array log_gamma(const Array& shape);
  /// The int64 successes in `trials`, which are int64.
  Array binomial(const Array& trials, const Array& chance);
  /// All four are int64.
  Array hypergeometric(const Array& good, const Array& bad, const Array& taken);
  /// A sampler with one parameter.
  Array sample(Primitive sampler, const Operand& parameter);

  /// The call's result: `values` in its dtype and shape.
  Array finish(Array values) const;

 private:
  struct Check {
    std::string_view rule;
    Array wrong;
    std::vector<Operand> parameters;
    bool overflows;
  };

  Array draw(Primitive primitive, const Operand& parameter);
  Array count(Primitive sampler, const Array& first, const Operand& second);

  std::string_view name_;
  random::Generator& generator_;
  DType dtype_;
  Device device_;
  Shape shape_;
  /// What the draws are made in. One axis where that is possible, since any reshape of that fuses.
  Shape loops_;
  std::vector<Check> checks_;
  std::forward_list<Array> held_;
  std::optional<Operand> counters_;
  std::uint64_t next_key_ = 0;
};

/// `device` if it is given, and else that of the arrays among `operands` or the default. They must all agree.
Device device_of_draws(std::string_view name, const std::optional<Device>& device,
                       std::initializer_list<Operand> operands);

/// A number of trials or items. As in NumPy, a fractional number is truncated, and an array must hold integers.
void check_whole(std::string_view name, const Operand& count);

}  // namespace strida::ops
