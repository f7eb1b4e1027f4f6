// The C++ spelling of streams, events, scoped access and memory pools. The Python tests put the ordering under load.
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Resources);

TEST_P(Resources, APoolCountsAndLimitsMemory) {
  const MemoryPool pool = memory_pool();
  synchronize();
  const std::int64_t before = pool.used_bytes();
  const Array x = empty({1 << 20}, {.dtype = uint8});
  EXPECT_EQ(pool.used_bytes(), before + (1 << 20));
  pool.set_limit(pool.used_bytes() + 1000);
  EXPECT_FAILS(OutOfMemoryError, "would pass the limit", empty({1 << 20}, {.dtype = uint8}));
  pool.set_limit(std::nullopt);
  EXPECT_EQ(empty({1 << 20}, {.dtype = uint8}).size(), 1 << 20);
}

TEST_P(Resources, ADeviceScopeIsUndone) {
  {
    const cuda::DeviceScope scope(Device::cpu());
    EXPECT_EQ(zeros({3}).device(), Device::cpu());
  }
  EXPECT_EQ(zeros({3}).device(), device());
}

TEST_P(Resources, AccessEvaluatesAndSettlesReadersBeforeAWrite) {
  const Array x = ramp({large}) + 1;
  const Array reader = x * 2;
  const ReadAccess<std::int64_t> read(x);
  EXPECT_TRUE(explain(x).empty());
  EXPECT_FALSE(explain(reader).empty());
  const ReadWriteAccess<std::int64_t> write(flip(x));
  EXPECT_TRUE(explain(reader).empty());
  EXPECT_EQ(write.data(), read.data() + large - 1);
  EXPECT_EQ(write.strides(), Strides{-1});
  EXPECT_FAILS(TypeError, "holds int64, not float32", ReadAccess<float>(x));
  EXPECT_FAILS(BufferError, "read-only", WriteAccess<std::int64_t>(broadcast_to(x, {2, large})));
}

TEST_P(Resources, OperationsRunInAThreadsLastDestructor) {
  const auto compute = [on = device()] {
    const cuda::DeviceScope on_device(on);
    std::optional<cuda::StreamScope> on_stream;
    if (!on.is_cpu()) on_stream.emplace(cuda::Stream());
    Array x = sort(flip(ramp({large})) + 1);
    x[arange(2)] = 0;
    EXPECT_HOLDS(sum(x), (large * (large + 1) / 2) - 3, int64);
  };
  std::thread([&] {
    // It is made before Strida's own objects of this thread, and so destroyed after them.
    thread_local const std::shared_ptr<void> last(nullptr, [compute](void*) { compute(); });
    compute();
  }).join();
}

TEST(Access, WritingAllOfAPendingArraySkipsItsExpression) {
  const Array source = zeros({large}, {.dtype = float32, .device = Device::cpu()});
  const Array whole = source + 1;
  EXPECT_EQ(kernels_in([&] { std::ranges::fill_n(WriteAccess<float>(source + 5).data(), large, 3.0F); }), 0);
  const Array part = whole + 1;
  {
    const WriteAccess<float> rest(split(part, Dims{1})[1]);
    std::ranges::fill_n(rest.data(), rest.shape()[0], 0.0F);
  }
  EXPECT_HOLDS(sum(part), 2, float32);
}

TEST(Access, ASpanIsWrappedWithNoCopy) {
  std::vector<double> values = {1, 2, 3, 4, 5, 6};
  Array x = wrap(std::span(values), Shape{2, 3});
  x += 1;
  EXPECT_EQ(values.back(), 7);
  EXPECT_FALSE(wrap(std::span<const double>(values)).is_writable());
  EXPECT_FAILS(ValueError, "reshape", wrap(std::span(values), Shape{4}));
}

class Streams : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::is_available()) GTEST_SKIP() << "no GPU";
  }
};

TEST_F(Streams, WorkIsHandedOverAndTimed) {
  const cuda::DeviceScope on_gpu(Device::cuda());
  const cuda::Stream first;
  const cuda::Event start;
  const cuda::Event end;
  Array x;
  {
    const cuda::StreamScope scope(first);
    EXPECT_EQ(cuda::current_stream(), first);
    start.record();
    x = ramp({large}) * 2;
    end.record();
  }
  EXPECT_EQ(cuda::current_stream(), cuda::default_stream());
  EXPECT_TRUE(explain(x).empty());
  EXPECT_HOLDS(sum(x), large * (large - 1), int64);
  EXPECT_GT(cuda::elapsed_ms(start, end), 0);
  EXPECT_TRUE(first.query());
  EXPECT_GE(cuda::elapsed_ms(end, first.record()), 0);
  EXPECT_EQ(cuda::device_of(ReadAccess<std::int64_t>(x).data()), x.device());
  EXPECT_EQ(cuda::Stream::wrap(first.handle()), first);
}

}  // namespace
}  // namespace strida::test
