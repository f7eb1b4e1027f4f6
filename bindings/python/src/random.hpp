// What the methods of `strida.random.Generator` share.
#pragma once

#include <forward_list>
#include <initializer_list>
#include <optional>

#include "define.hpp"
#include "strida/random.hpp"

namespace strida::python {

using random::Generator;

/// A call whose lists and NumPy arrays go to its `device`, or else to that of its Strida arrays.
class DrawCall : public Call {
 public:
  DrawCall(const char* operation, Passed<Device> wanted, std::initializer_list<PyObject*> parameters);

  /// An argument that may be None.
  template <class T>
  std::optional<T> get(Passed<T> passed) const {
    return Parameter<std::optional<T>>::convert(*this, passed.object);
  }

  const std::optional<Device>& home() const { return home_; }
  random::DrawOptions options(Passed<Dims> size, Passed<DType> dtype) const { return {get(size), get(dtype), home_}; }
  Array array(nb::handle object) const;
  /// It lives as long as the call.
  Operand operand(nb::handle object);

 private:
  std::optional<Device> home_;
  std::forward_list<Array> converted_;
};

void bind_distributions(nb::class_<Generator>& type);

}  // namespace strida::python
