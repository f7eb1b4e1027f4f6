// NVRTC compiles the bodies of the random primitives.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "cuda/compiler.hpp"
#include "cuda/handwritten.hpp"
#include "program/primitive.hpp"
#include "strida/error.hpp"

namespace strida::cuda {
namespace {

TEST(RandomPrimitives, Compile) {
  try {
    require_compiler("sm_90");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  std::string source;
  for (const char* file :
       {"scalar_rules.hpp", "types.cuh", "random_rules.hpp", "random.cuh", "sampling_rules.hpp", "sampling.cuh"}) {
    source += prelude_file(file);
  }
  source += "extern \"C\" __global__ void strida_kernel(void* p, i64 at, i64 key) {\n";
  for (std::size_t row = 0; row < primitive_table.size(); ++row) {
    const auto primitive = static_cast<Primitive>(row);
    for (const DType dtype : {float32, float64, uint32, uint64}) {
      if (!is_draw(primitive) || !accepts(primitive, dtype)) continue;
      source += fmt::format("{{ auto& x = static_cast<{0}(*)[2]>(p)[{2}]; x[0] = op_{1}(at, key, x[1]);",
                            type_name(dtype), info(primitive).name, row);
      if (!is_sampler(primitive)) {
        source += fmt::format("pack_{}(x, {{at, at + 1}}, {{key, key}}, {{x[0], x[0]}});", info(primitive).name);
      }
      source += "}\n";
    }
  }
  EXPECT_FALSE(compile(source + "}\n", "sm_90").empty());
}

}  // namespace
}  // namespace strida::cuda
