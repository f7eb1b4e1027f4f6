// Arrays made by calling a function of arrays.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// The result of `function` for each vector along `axis`, whose place the result's axes take. All have the first's
/// dtype.
STRIDA_API Array apply_along_axis(const std::function<Array(const Array&)>& function, std::int64_t axis,
                                  const Array& x);

struct FromfunctionOptions {
  DType dtype = float64;
  std::optional<Device> device = std::nullopt;
};

/// What `function` gives for arrays of `shape` that hold each element's position along each axis.
STRIDA_API Array fromfunction(const std::function<Array(std::span<const Array>)>& function, const Shape& shape,
                              const FromfunctionOptions& options = {});

}  // namespace strida
