// The gradient of one variable, as it is gathered from the views that read it.
#pragma once

#include <optional>

#include "autodiff/tape.hpp"

namespace strida::autodiff {

class GradientSum {
 public:
  bool is_zero() const { return !total_.has_value(); }

  /// `gradient` has the shape of `view`, and the variable's dtype.
  void add(const Variable& variable, const Layout& view, const Array& gradient);
  /// The part that `view` covers.
  Array part(const Variable& variable, const Layout& view);
  /// The same, but later changes leave it alone.
  Array read(const Variable& variable, const Layout& view);
  /// Sets that part to zero. No element is in the view twice.
  void clear(const Variable& variable, const Layout& view);
  void add(GradientSum other);

 private:
  void add_whole(const Array& gradient);
  Array writable_part(const Variable& variable, const Layout& view);

  /// Has the variable's shape.
  std::optional<Array> total_;
  /// Whether `total_` has the variable's layout too, and nothing else uses it. A loop over slices then takes time in
  /// proportion to the slices.
  bool is_own_buffer_ = false;
};

}  // namespace strida::autodiff
