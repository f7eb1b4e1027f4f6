// The C++ spelling of the executor. The tests in tests/c check each of its operations.
#include "support.hpp"

namespace strida::test {
namespace {

using executor::execute;
using executor::find_operation;

STRIDA_DEVICE_SUITE(Executor);

TEST(ExecutorList, HasEveryUfunc) {
  for (const Ufunc& function : ufuncs()) {
    const executor::Operation* operation = find_operation(function.name());
    ASSERT_NE(operation, nullptr) << function.name();
    EXPECT_EQ(std::ssize(operation->inputs), function.arity());
  }
  for (const Ufunc& function : special::ufuncs()) {
    EXPECT_NE(find_operation("special." + std::string(function.name())), nullptr) << function.name();
  }
  EXPECT_EQ(find_operation("relu"), nullptr);
}

TEST_P(Executor, RunsOnTheDeviceOfItsArrays) {
  const Array x = ramp({2, 3});
  const Array scaled = execute(*find_operation("multiply"), {.inputs = {x, 2}})[0];
  const executor::Arguments rows = {.inputs = {scaled}, .axes = 1, .parameters = {{"keepdims", true}}};
  EXPECT_SAME(execute(*find_operation("sum"), rows)[0], {{6}, {24}}, int64);

  const Array out = empty({2, 3}, {.dtype = float32});
  execute(*find_operation("match"), {.inputs = {x}, .outputs = {out}, .parameters = {{"", "less"}, {"value", 2}}});
  EXPECT_SAME(out, {{1, 1, 0}, {0, 0, 0}}, float32);
}

TEST_P(Executor, DrawsWhatTheGeneratorDoes) {
  random::Generator generator(7);
  const executor::Arguments arguments = {.inputs = {1, 2}, .parameters = {{"size", large}}, .generator = &generator};
  EXPECT_SAME(execute(*find_operation("random.normal"), arguments)[0],
              random::Generator(7).normal(1, 2, {.size = large}));
}

TEST_P(Executor, RefusesWhatTheSignatureDoesNotAllow) {
  const executor::Operation& exponential = *find_operation("exp");
  EXPECT_FAILS(TypeError, "exp: got 2 inputs for exp(x)", execute(exponential, {.inputs = {1, 2}}));
  EXPECT_FAILS(TypeError, "exp: got 1 parameters", execute(exponential, {.inputs = {1}, .parameters = {{"", 1}}}));
  EXPECT_FAILS(ValueError, "operations()", execute(executor::Operation(exponential), {.inputs = {1}}));
}

}  // namespace
}  // namespace strida::test
