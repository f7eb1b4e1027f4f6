// The C++ spelling of custom kernels. Python's tests cover their behaviour.
#include <gtest/gtest.h>

#include <strida/strida.hpp>

namespace strida::cuda {
namespace {

class CudaKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_available()) GTEST_SKIP() << "no GPU";
    x = arange(4, {.dtype = float32, .device = Device::cuda()});
  }

  Array x;
};

TEST(CudaCompiler, AnErrorCarriesItsLogAndSource) {
  try {
    compile_ptx("#include \"bad.h\"", {.arch = "sm_90", .headers = {{"bad.h", "#error the reason"}}});
    FAIL();
  } catch (const CompileError& error) {
    EXPECT_NE(error.log().find("the reason"), std::string::npos);
    EXPECT_EQ(error.source(), "#include \"bad.h\"");
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
}

TEST_F(CudaKernels, ElementwiseAndReduction) {
  const ElementwiseKernel split("T x, T scale", "T y, bool big", "y = x * scale; big = x > 1", {.name = "split"});
  const std::vector<Array> results = split({x, 2});
  EXPECT_EQ(results[0].to_vector<float>(), (std::vector<float>{0, 2, 4, 6}));
  EXPECT_EQ(results[1].to_vector<int>(), (std::vector{0, 0, 1, 1}));

  const ReductionKernel squares("T x", "T y", "x * x", "a + b", "y = a", "0");
  squares({reshape(x, {2, 2})}, {.axis = 1, .out = {x[Slice{0, 2}]}});
  EXPECT_EQ(x.to_vector<float>(), (std::vector<float>{1, 13, 2, 3}));
}

TEST_F(CudaKernels, RawArgumentsKeepTheirTypes) {
  struct Pair {
    short first;
    double second;
  };
  const char* const source = R"(
    struct Pair { short first; double second; };
    __device__ float sum;
    extern "C" __global__ void add(const float* x, float a, int b, Pair pair) {
      sum = x[3] + a + b + pair.first + pair.second;
    })";
  const LinkInput ptx{.code = compile_ptx(source).code, .kind = CodeKind::Ptx};
  for (const RawModule& module : {RawModule(source), RawModule::from_code(link({ptx}))}) {
    module.get_function("add")(1, {1, 1}, {x, 0.5F, 10, KernelArgument::by_value(Pair{100, 1000})});
    EXPECT_EQ(module.get_global("sum", float32).item<float>(), 1113.5F);
  }
  EXPECT_THROW(link({{.code = ptx.code, .kind = CodeKind::Cubin}}), CompileError);
}

}  // namespace
}  // namespace strida::cuda
