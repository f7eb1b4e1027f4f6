#include "cuda/handwritten.hpp"

#include <array>
#include <limits>

#include "core/fail.hpp"
#include "cuda/compiler.hpp"

namespace strida::cuda {

std::string_view type_name(DType dtype) {
  constexpr std::array<std::string_view, all_dtypes.size()> names = {
      "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "c64", "c128"};
  return names[static_cast<std::size_t>(dtype)];
}

std::string name_of(const Handwritten& kernel) { return kernel.type.substr(0, kernel.type.find('<')) + "_kernel"; }

std::string source_of(const Handwritten& kernel) {
  std::string text;
  for (const std::string_view file : {"scalar_rules.hpp", "types.cuh", "memory.cuh"}) text += prelude_file(file);
  for (const std::string_view file : kernel.files) text += prelude_file(file);
  const std::string occupancy = kernel.resident_blocks > 1 ? fmt::format(", {}", kernel.resident_blocks) : "";
  return text + fmt::format(R"(
using Kernel = {};
extern "C" __global__ void __launch_bounds__({}{}) {}(const __grid_constant__ Kernel::Parameters p) {{
  wait_for_earlier_kernels();
  Kernel::run(p);
}}
)",
                            kernel.type, kernel.threads, occupancy, name_of(kernel));
}

void launch(Context& context, const Handwritten& kernel, const Grid& grid, const void* parameters) {
  if (grid.blocks > std::numeric_limits<std::int32_t>::max()) {
    fail<DeviceError>("cuda: {} needs {} blocks, more than a GPU can launch", kernel.type, grid.blocks);
  }
  context.launch(context.find(kernel),
                 {.blocks = static_cast<std::uint32_t>(grid.blocks),
                  .threads = static_cast<std::uint32_t>(kernel.threads),
                  .overlaps = grid.overlaps,
                  .shared_bytes = grid.shared_bytes},
                 parameters);
}

}  // namespace strida::cuda
