// The parts of the extension module, each in a file of its own.
#pragma once

#include <vector>

#include "errors.hpp"

namespace strida::python {

/// The slots of `strida.Array`, by topic.
using Slots = std::vector<PyType_Slot>;
void add_value_slots(Slots& slots);
void add_operator_slots(Slots& slots);
void add_subscript_slots(Slots& slots);
void add_buffer_slots(Slots& slots);

template <class Pointee>
PyType_Slot slot(int id, Pointee* pointer) {
  return {id, reinterpret_cast<void*>(pointer)};
}

void bind_advanced_indexing(nb::module_& module);
void bind_array(nb::module_& module);
void bind_array_values(nb::module_& module);
void bind_autodiff(nb::module_& module);
void bind_blas(nb::module_& module);
void bind_convolution(nb::module_& module);
void bind_contractions(nb::module_& module);
void bind_control(nb::module_& module);
void bind_counting(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_cuda_kernels(nb::module_& module);
void bind_cuda_runtime(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_distance(nb::module_& parent);
void bind_elementwise(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_files(nb::module_& module);
void bind_grids(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_layers(nb::module_& module);
void bind_linalg(nb::module_& parent);
void bind_manipulation(nb::module_& module);
void bind_nn(nb::module_& parent);
void bind_padding(nb::module_& module);
void bind_quantiles(nb::module_& module);
void bind_random(nb::module_& parent);
void bind_reductions(nb::module_& module);
void bind_scans(nb::module_& module);
void bind_sets(nb::module_& module);
void bind_shapes(nb::module_& module);
void bind_signals(nb::module_& module);
void bind_sorting(nb::module_& module);
void bind_special(nb::module_& parent);
void bind_statistics(nb::module_& module);
void bind_summaries(nb::module_& module);
void bind_text_files(nb::module_& module);
void bind_ufunc_methods(nb::module_& module);

}  // namespace strida::python
