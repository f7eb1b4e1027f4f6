// NumPy's keywords that ufuncs, reductions and writes share.
#pragma once

#include <optional>

#include "define.hpp"
#include "strida/ufunc_methods.hpp"

namespace strida::python {

/// The argument `where`, whose default of True is no mask at all.
struct Where {
  std::optional<Array> mask;
};

/// For any object but True.
Where to_where(const Call& call, nb::handle object);

template <>
struct Parameter<Where> {
  static constexpr auto name = const_name("ArrayLike");
  static Where convert(const Call& call, nb::handle object) {
    return object.is(Py_True) ? Where{} : to_where(call, object);
  }
};

/// The argument `out` of a ufunc: None, `...`, an array, or a tuple of one. It gives the array's object, or null.
nb::handle to_output(const Call& call, nb::handle object);

/// Sets the option that a ufunc's keyword other than `out` stands for.
void set_call_option(const Call& call, CallOptions& options, nb::handle keyword, nb::handle value);

/// `strida.ufunc`, whose instances stand for functions of the library.
nb::handle ufunc_type();
const Ufunc& to_ufunc(const Call& call, nb::handle object);

}  // namespace strida::python
