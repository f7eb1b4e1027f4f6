// The source of the caller's elementwise and reduction kernels compiles, and moves memory as planned. Raw kernels'
// parameters are read from theirs.
#include <gtest/gtest.h>

#include <regex>

#include "cuda/compiler.hpp"
#include "cuda/custom_map.hpp"
#include "cuda/custom_reduction.hpp"
#include "custom/declarations.hpp"

namespace strida::cuda {
namespace {

constexpr int multiprocessors = 132;

class CustomKernels : public testing::Test {
 protected:
  void SetUp() override {
    try {
      require_compiler("sm_90");
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

std::string ptx_of(UserSource source) {
  source.options.arch = "sm_90";
  source.wanted = CodeKind::Ptx;
  const UserBuild build = UserProgram(std::move(source)).build();
  EXPECT_EQ(build.log, "");
  return build.code;
}

std::ptrdiff_t count(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), std::sregex_iterator());
}

constexpr const char* wide_load = R"(ld\.global[.a-z]*\.(v4\.[bfu]32|v2\.[bfu]64))";
constexpr const char* wide_store = R"(st\.global\.(v4\.[bfu]32|v2\.[bfu]64))";

CustomParameter input(const char* name, bool is_raw = false) { return {name, std::nullopt, 'T', is_raw, false}; }
CustomParameter output(const char* name) { return {name, std::nullopt, 'T', false, true}; }

std::string map_ptx(const char* operation, DType dtype, const Layout& second, bool is_raw = false) {
  const CustomMap kernel({"test", {input("x"), input("y", is_raw), input("s"), output("z")}, "", {}}, {operation});
  const Layout dense{.shape = {2048, 1024}, .strides = {1024, 1}};
  const std::vector<CustomArgument> arguments = {{dtype, &dense}, {dtype, &second}, {dtype}, {dtype, &dense}};
  return ptx_of(kernel.source({arguments, dense.shape}, multiprocessors));
}

std::string reduction_ptx(ReductionCode code, DType dtype, AxisMask axes, std::string preamble = "") {
  const CustomReduction kernel({"test", {input("x"), output("y")}, std::move(preamble), {}}, std::move(code));
  const Layout dense{.shape = {1024, 1024}, .strides = {1024, 1}};
  const Layout result{.shape = 1024, .strides = 1};
  const std::vector<CustomArgument> arguments = {{dtype, &dense}, {dtype, &result}};
  return ptx_of(kernel.source({arguments, dense.shape, axes}));
}

TEST_F(CustomKernels, ElementsMoveSixteenBytesAtATimeAndAnOverwrittenOutputIsNotRead) {
  for (const DType dtype : {int8, float16, bfloat16, float32, float64, complex64}) {
    const std::string ptx = map_ptx("z = x * s + y", dtype, {.shape = 1024, .strides = 1});
    EXPECT_EQ(count(ptx, wide_load), 2) << dtype;
    EXPECT_EQ(count(ptx, wide_store), 1) << dtype;
    EXPECT_EQ(count(ptx, R"(\.local)"), 0) << dtype;
  }
  EXPECT_EQ(count(map_ptx("if (x > s) z = y", float32, {.shape = 1024, .strides = 1}), wide_load), 3);
}

TEST_F(CustomKernels, AnOutputWhoseAddressIsTakenStaysInMemory) {
  EXPECT_EQ(count(map_ptx("atomicAdd(&z, x + y)", float32, {.shape = 1024, .strides = 1}), R"(atom\.global)"), 1);
}

TEST_F(CustomKernels, AnOperationCanPrintAndAssert) {
  EXPECT_GT(count(map_ptx(R"(assert(x > 0); printf("%f", y))", float32, {.shape = 1024, .strides = 1}), "vprintf"), 0);
}

TEST_F(CustomKernels, RawArraysAreIndexedInRegisters) {
  const std::string ptx = map_ptx("int at[] = {1, 2}; z = x + y[_ind.size() - 1 - i] + y[at] + y[0] + y.shape()[1]",
                                  float32, {.shape = {1024, 2048}, .strides = {1, 1024}}, true);
  EXPECT_EQ(count(ptx, R"(\.local)"), 0);
}

TEST_F(CustomKernels, HalfAndComplexTypesHaveTheUsualFunctions) {
  const Layout row{.shape = 1024, .strides = 2};
  map_ptx("T t = 0; t += max(x, y); z = isnan(x) ? (T)0 : -t; z *= sqrt(abs(x)) + exp(y) / 2", float16, row);
  map_ptx("T t = 1; t *= 2.0; z = exp(x) / conj(y) + pow(x, 2) + abs(t) - complex<double>(0, 1) * y", complex64, row);
}

TEST_F(CustomKernels, ReductionsLoadPacksAlongEitherAxis) {
  for (const AxisMask axes : {axis_bit(0), axis_bit(1)}) {
    const std::string ptx = reduction_ptx({"x * x", "a + b", "y = sqrt(a)", "0"}, float32, axes);
    EXPECT_GE(count(ptx, wide_load), 4);
    EXPECT_EQ(count(ptx, R"(\.local)"), 0);
  }
  reduction_ptx({"x", "max(a, b)", "y = a", "-INFINITY"}, float16, axis_bit(1));
  reduction_ptx({"x", "a * b", "y = a / _in_ind.size()", "1"}, complex128, axis_bit(0));
}

TEST_F(CustomKernels, TheReducedTypeNeedsNoDefaultConstructor) {
  reduction_ptx({"Best(x, _J + 0 * _j)", "a.value >= b.value ? a : b", "y = a.place + _i", "-1, 0", "Best"}, int16,
                axis_bit(1), "struct Best { T value; int place; Best(T v, int p) : value(v), place(p) {} };");
}

/// Each parameter as its dtype or "?", after "const " and before "*" where those are known.
std::string summary(const std::string& source, const char* name = "f", const std::vector<std::string>& options = {}) {
  const auto parameters = custom::declared_parameters(source, name, options);
  if (!parameters) return "unknown";
  std::string text;
  for (const custom::Declaration& declared : *parameters) {
    text.append(declared.is_const ? "const " : "").append(declared.dtype ? to_string(*declared.dtype) : "?");
    text.append(declared.is_pointer ? "*;" : ";");
  }
  return text;
}

TEST(Declarations, PlainSpellingsAreRead) {
  EXPECT_EQ(summary("__global__ void f() {}"), "");
  EXPECT_EQ(summary("void f(int); extern \"C\" __global__ void __launch_bounds__(64) f(const float* __restrict__ x, "
                    "double const*y, // int z,\n int* const z, /* ) */ const unsigned long long n, unsigned char) {}"),
            "const float32*;const float64*;int32*;uint64;uint8;");
  EXPECT_EQ(summary("template <class T> __global__ void f(const T* x, Pair<const T, int>* y, T z);", "a::f<b::c>"),
            "const ?*;?*;?;");
}

TEST(Declarations, AnythingDoubtfulIsUnknown) {
  EXPECT_EQ(summary("__global__ void f(const float** x, const Pointer y, Box<const int*> z, const int w[]);"),
            "?;?;?;?;");
  EXPECT_EQ(summary("#define int long\n__global__ void f(int* x, float y, long double z);", "f", {"-Dfloat=double"}),
            "?*;?;?;");
  for (const char* source : {"__global__ void f(int x); __global__ void f(float x);", "KERNEL(f)(int x);",
                             "__global__ void f(PARAMETERS);", "__global__ void f(int x,\n#if A\nint y\n#endif\n);",
                             "__global__ void g() { f(1); }", "__global__ void f(", "/*", ""}) {
    EXPECT_EQ(summary(source), "unknown") << source;
  }
}

}  // namespace
}  // namespace strida::cuda
