// Views with strides of the caller's choice, and questions about the memory behind arrays.
#pragma once

#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida {

struct StridedOptions {
  /// Even so, a view that may reach one element twice is read-only.
  bool writable = true;
};

/// A view that starts at the first element of `x`, with strides counted in elements. It must stay inside the memory
/// that `x` is a view of.
STRIDA_API Array as_strided(const Array& x, const Shape& shape, const Strides& strides,
                            const StridedOptions& options = {});

struct SlidingWindowOptions {
  /// One for each length of the window; an axis may repeat. If absent, all of them.
  Axes axis = std::nullopt;
};

/// A read-only view of every window of a shape, whose axes follow those of the window's position.
STRIDA_API Array sliding_window_view(const Array& x, const Shape& window, const SlidingWindowOptions& options = {});

/// A view of the same elements through which they cannot be written.
STRIDA_API Array read_only(const Array& x);

/// Nothing if `x` is as large as the memory that it keeps alive, and otherwise all that memory as a vector.
STRIDA_API std::optional<Array> base(const Array& x);

/// Whether some byte belongs to an element of both. Unlike `may_share_memory`, it is exact.
STRIDA_API bool shares_memory(const Array& a, const Array& b);

/// `x` if it is contiguous in F order, and otherwise a copy that is; it has at least one axis.
STRIDA_API Array asfortranarray(const Array& x);

/// A new array with the bytes of each number reversed; the parts of a complex one stay in order.
STRIDA_API Array byteswap(const Array& x);

}  // namespace strida
