// What the operations that leave out some elements share.
#pragma once

#include <string_view>

#include "strida/array.hpp"

namespace strida::ops {

/// Checks that `where` is a bool array that goes with `x`, and whose shape broadcasts to that of `x`.
void check_where(std::string_view name, const Array& where, const Array& x);

/// `abs(x)` squared, with no root taken.
Array squared_modulus(const Array& x);

}  // namespace strida::ops
