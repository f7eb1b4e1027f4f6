// Reads a raw kernel's parameter list from its source, since the driver knows only the parameters' sizes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "strida/dtype.hpp"

namespace strida::custom {

/// The default says that nothing is known.
struct Declaration {
  std::string text = {};
  bool is_pointer = false;
  /// Whether a pointer's target is const.
  bool is_const = false;
  /// Of the value, or of a pointer's target, if that is spelled as a built-in number.
  std::optional<DType> dtype = std::nullopt;
};

/// The parameters of the `__global__` function that `name` or a name expression refers to. Nothing if there is any
/// doubt, as there is with overloads, or a kernel that a macro declares. `options` are the compiler's.
std::optional<std::vector<Declaration>> declared_parameters(std::string_view source, std::string_view name,
                                                            std::span<const std::string> options);

}  // namespace strida::custom
