// What the bindings of elementwise functions need from one another.
#pragma once

#include "errors.hpp"
#include "strida/ufunc.hpp"

namespace strida::python {

/// Binds the elementwise functions that are not ufuncs. It comes before `bind_elementwise`, which leaves them alone.
void bind_mathematics(nb::module_& module);

/// An instance of `type`, which is `strida.ufunc`.
nb::object create_ufunc(nb::handle type, const Ufunc& function);

}  // namespace strida::python
