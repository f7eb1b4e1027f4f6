// Python objects as subscripts and as index arrays.
#pragma once

#include <array>
#include <cstddef>
#include <forward_list>
#include <span>

#include "arguments.hpp"
#include "strida/array.hpp"

namespace strida::python {

/// An array stays on its device, and host data stays on the CPU, where it is checked without waiting for a GPU.
/// An empty list holds integers.
Array to_index_array(const Call& call, nb::handle object);

/// A value for elements of `destination`. The numbers in a list go straight to its dtype. The result may refer to
/// `converted`.
Operand to_assigned(const Call& call, const Array& destination, nb::handle object, Array& converted);

/// The entries of a key, on the stack. It refers to the Strida arrays among them.
class Key {
 public:
  explicit Key(PyObject* key);

  std::span<const Index> indices() const { return {reinterpret_cast<const Index*>(storage_.data()), count_}; }
  bool has_ellipsis() const { return has_ellipsis_; }

 private:
  // An integer for every old axis, as many new axes, and an ellipsis.
  static constexpr std::size_t capacity = 2 * max_ndim + 1;

  Index to_index(PyObject* entry);

  alignas(Index) std::array<std::byte, capacity * sizeof(Index)> storage_;
  std::size_t count_ = 0;
  bool has_ellipsis_ = false;
  std::forward_list<Array> converted_;
};

}  // namespace strida::python
