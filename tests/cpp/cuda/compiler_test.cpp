// NVRTC, and the prelude as NVRTC compiles it.
#include "cuda/compiler.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/counters.hpp"
#include "cuda/handwritten.hpp"
#include "program/primitive.hpp"
#include "strida/cuda.hpp"
#include "strida/error.hpp"
#include "strida/settings.hpp"
#include "temporary_folder.hpp"

namespace strida::cuda {
namespace {

/// A kernel that runs `body`, in which `at<T>(p, i)` is a value in memory.
std::string kernel(std::string_view body, bool with_complex) {
  return fmt::format(
      "{}{}{}{}{}{}template <class T> T& at(char* p, int i) {{ return *reinterpret_cast<T*>(p + 16 * i); }}\n"
      "extern \"C\" __global__ void strida_kernel(char* p) {{\n{}}}\n",
      prelude_file("scalar_rules.hpp"), prelude_file("types.cuh"), prelude_file("real.cuh"),
      prelude_file("special_rules.hpp"), prelude_file("special.cuh"), with_complex ? prelude_file("complex.cuh") : "",
      body);
}

/// Statements that store `call`, and do not compile unless it has exactly the type of `result`.
std::string store(const std::string& call, DType result, int position) {
  return fmt::format("static_assert(conversion::same<decltype({0}), {1}>); at<{1}>(p, {2}) = {0};\n", call,
                     type_name(result), position + 100);
}

std::string every_primitive(DType dtype) {
  std::string body;
  for (std::size_t row = 0; row < primitive_table.size(); ++row) {
    const auto primitive = static_cast<Primitive>(row);
    const bool where = primitive == Primitive::Where;
    if (!accepts(primitive, dtype) || (is_half(dtype) && !where) || is_draw(primitive)) continue;
    std::string call = fmt::format("op_{}(at<{}>(p, 0)", info(primitive).name, type_name(where ? bool_ : dtype));
    for (int i = 1; i < info(primitive).arity; ++i) call += fmt::format(", at<{}>(p, {})", type_name(dtype), i);
    body += store(call + ")", result_dtype(primitive, dtype), static_cast<int>(row));
  }
  return body;
}

bool is_cubin(const std::vector<char>& bytes) {
  return std::string_view(bytes.data(), bytes.size()).starts_with("\177ELF");
}

std::string message_of_compiling(const std::string& source, const std::string& architecture) {
  try {
    compile(source, architecture);
  } catch (const DeviceError& error) {
    return error.what();
  }
  return "";
}

class Compiler : public testing::Test {
 protected:
  void SetUp() override {
    set_cache_dir(folder_.path());
    try {
      require_compiler("sm_90");
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void TearDown() override { set_cache_dir(previous_); }

 private:
  std::string previous_ = cache_dir();
  TemporaryFolder folder_;
};

TEST_F(Compiler, EveryPrimitiveHasABodyOfTheRightType) {
  for (const DType dtype : all_dtypes) {
    EXPECT_TRUE(is_cubin(compile(kernel(every_primitive(dtype), is_complex(dtype)), "sm_90"))) << dtype;
  }
}

TEST_F(Compiler, EveryDtypeConvertsToEveryOtherOnOldAndNewGpus) {
  std::string body;
  int position = 0;
  for (const DType from : all_dtypes) {
    for (const DType to : all_dtypes) {
      body += store(fmt::format("convert<{}>(at<{}>(p, 0))", type_name(to), type_name(from)), to, ++position);
    }
  }
  for (const char* architecture : {"sm_75", "sm_90"}) EXPECT_TRUE(is_cubin(compile(kernel(body, false), architecture)));
}

TEST_F(Compiler, CompilesOnceForEachSourceAndArchitecture) {
  const std::int64_t compiled = counters::kernels_compiled;
  const std::int64_t loaded = counters::kernels_loaded;
  const std::string source = kernel("*p = 1;", false);
  const std::vector<char> first = compile(source, "sm_90");
  EXPECT_EQ(compile(source, "sm_90"), first);
  EXPECT_NE(compile(source, "sm_80"), first);
  EXPECT_EQ(counters::kernels_compiled - compiled, 2);
  EXPECT_EQ(counters::kernels_loaded - loaded, 1);
}

TEST_F(Compiler, AFailureShowsTheLogAndTheNumberedSource) {
  const std::string message = message_of_compiling("\nint f() { return missing_name; }", "sm_90");
  EXPECT_NE(message.find("\"missing_name\" is undefined"), std::string::npos) << message;
  EXPECT_NE(message.find("   2 int f()"), std::string::npos) << message;
}

TEST(Availability, AnUnknownArchitectureIsNamedWithAdvice) {
  const std::string message = message_of_compiling("", "sm_1");
  EXPECT_NE(message.find("'sm_1'"), std::string::npos) << message;
  EXPECT_NE(message.find("pip install"), std::string::npos) << message;
}

TEST(Availability, TheAnswersAgree) {
  EXPECT_EQ(is_available(), unavailable_reason().empty());
  EXPECT_EQ(is_available(), device_count() > 0);
  EXPECT_THROW(device_name(Device::cuda(1000)), DeviceError);
  EXPECT_THROW(device_name(Device::cpu()), ValueError);
}

}  // namespace
}  // namespace strida::cuda
