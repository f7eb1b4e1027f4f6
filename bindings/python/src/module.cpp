// The extension module `strida._core`. The package exports every name here that has no leading underscore.
#include <nanobind/nanobind.h>

#include "interpreter.hpp"
#include "mathematics.hpp"
#include "numpy_bridge.hpp"
#include "parts.hpp"
#include "signatures.hpp"

NB_MODULE(_core, module) {
  using namespace strida::python;

  // The Array type and its methods live as long as the process, by design.
  nb::set_leak_warnings(false);
  import_numpy();
  register_exceptions();
  release_lock_around_long_work();

  module.attr("_version") = STRIDA_VERSION;
  bind_devices(module);
  bind_array(module);
  bind_array_values(module);
  bind_cuda_runtime(module);
  bind_exchange(module);
  bind_creation(module);
  bind_files(module);
  bind_manipulation(module);
  bind_shapes(module);
  bind_padding(module);
  bind_grids(module);
  bind_advanced_indexing(module);
  bind_statistics(module);
  bind_sorting(module);
  bind_sets(module);
  bind_quantiles(module);
  bind_contractions(module);
  bind_blas(module);
  bind_linalg(module);
  bind_reductions(module);
  bind_scans(module);
  bind_summaries(module);
  bind_mathematics(module);
  bind_counting(module);
  bind_elementwise(module);
  bind_ufunc_methods(module);
  bind_signals(module);
  bind_inspection(module);
  bind_nn(module);
  bind_special(module);
  bind_distance(module);
  bind_random(module);
  bind_control(module);
  bind_autodiff(module);
  bind_cuda_kernels(module);
  bind_text_files(module);
  add_signatures(module);
}
