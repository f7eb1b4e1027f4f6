// Lets `inspect.signature` read the extension's functions, methods and ufuncs.
#pragma once

#include "errors.hpp"

namespace strida::python {

/// Call it after everything is bound.
void add_signatures(nb::module_& module);

}  // namespace strida::python
