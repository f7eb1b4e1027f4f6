// Kernels that are written by hand in src/cuda/kernels, and compiled by NVRTC at their first use like generated ones.
//
// A kernel is a struct template with a type `Parameters` and `static void run(const Parameters&)`. The parameters are
// plain data, declared in a .hpp beside the kernel so that the host and the GPU share the declaration.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "cuda/context.hpp"
#include "strida/dtype.hpp"

namespace strida::cuda {

struct Handwritten {
  /// The embedded files that it needs, in order. scalar_rules.hpp, types.cuh and memory.cuh always come first.
  std::span<const std::string_view> files;
  /// The struct, such as "Gather<f32, 2>".
  std::string type;
  int threads = 256;
  /// If above 1, the compiler uses few enough registers for this many blocks on one multiprocessor.
  int resident_blocks = 0;
};

/// The prelude's name for a dtype, such as "f32".
std::string_view type_name(DType dtype);

/// The name of the entry point: the type without its template arguments, and "_kernel".
std::string name_of(const Handwritten& kernel);
std::string source_of(const Handwritten& kernel);

struct Grid {
  /// Above zero.
  std::int64_t blocks = 1;
  std::uint32_t shared_bytes = 0;
  /// See `LaunchShape`. It saves microseconds, but spreads a single wave of long blocks unevenly.
  bool overlaps = false;
};

/// `parameters` points to the kernel's `Parameters`.
void launch(Context& context, const Handwritten& kernel, const Grid& grid, const void* parameters);

}  // namespace strida::cuda
