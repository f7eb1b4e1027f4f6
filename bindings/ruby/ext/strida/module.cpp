// The extension's entry point, and the functions that control evaluation.
#include <sys/prctl.h>

#include "define.hpp"
#include "parts.hpp"
#include "strida/control.hpp"

namespace strida::ruby {
namespace {

VALUE native = Qnil;

// Ruby turns huge pages off for its process, and large arrays are then a tenth slower to read and far slower to
// allocate. Linux 6.18 and later can allow them for just the memory that asks, as the library's does.
void allow_huge_pages() {
  constexpr unsigned long except_advised = 2;
  if (prctl(PR_SET_THP_DISABLE, 1UL, except_advised, 0UL, 0UL) != 0) prctl(PR_SET_THP_DISABLE, 0UL, 0UL, 0UL, 0UL);
}

void define_control() {
  define("evaluate", [](const std::vector<Array>& arrays) { eval(arrays); });
  define("synchronize", [](std::optional<Device> device) { device ? synchronize(*device) : synchronize(); });
  define("explain", [](const std::vector<Array>& arrays) {
    std::vector<std::string> lines;
    for (const KernelInfo& kernel : explain(arrays)) lines.push_back(to_string(kernel));
    return lines;
  });
  define("stats", [] {
    const Stats now = stats();
    return Dims(now.kernels_launched, now.kernels_compiled, now.kernels_loaded, now.bytes_in_use, now.peak_bytes);
  });
  define("reset_stats", [] { reset_stats(); });
}

}  // namespace

VALUE native_module() noexcept { return native; }

extern "C" [[gnu::visibility("default")]] void Init_native() {
  rb_ext_ractor_safe(true);
  allow_huge_pages();
  release_lock_around_long_work();
  const VALUE strida_module = rb_define_module("Strida");
  native = rb_define_module_under(strida_module, "Native");
  rb_gc_register_mark_object(native);
  define_control();
  define_arrays(define_array_class(strida_module));
  define_computations();
  define_matrices();
  define_layers();
  define_cuda();
}

}  // namespace strida::ruby
