// Compiled code as bytes. The driver is given no length to load them by, so they are checked before it reads them.
#pragma once

#include <optional>
#include <string_view>

#include "strida/cuda_compiler.hpp"

namespace strida::cuda {

/// What `input` holds. Throws CompileError if that is not compiled code, not the kind it claims, or cut short.
CodeKind checked_kind(std::string_view operation, const LinkInput& input);

}  // namespace strida::cuda
