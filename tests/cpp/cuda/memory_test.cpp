// The memory pool, copies and context switching, on a stand-in for the driver.
#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <vector>

#include "cuda/memory_pool.hpp"
#include "cuda/transfer.hpp"

namespace strida::cuda {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;
constexpr std::size_t capacity = 64 * megabyte;

/// Its copies run as late as they may, so a missing wait gives wrong bytes.
struct FakeGpu {
  std::mutex mutex;
  std::map<void*, std::vector<char>> blocks;
  std::size_t bytes_allocated = 0;
  int allocator_calls = 0;
  std::list<std::vector<char>> pinned;
  /// Each event holds the number of copies that were started before it.
  std::list<std::size_t> events;
  std::deque<std::function<void()>> copies;
  std::size_t copies_done = 0;

  Status run_until(std::size_t count) {
    for (; copies_done < count && !copies.empty(); ++copies_done) {
      copies.front()();
      copies.pop_front();
    }
    return 0;
  }
};

FakeGpu* gpu = nullptr;
thread_local Handle current_context = nullptr;

Status allocate_block(void** data, std::size_t bytes) {
  ++gpu->allocator_calls;
  if (gpu->bytes_allocated + bytes > capacity) return constants::out_of_memory;
  std::vector<char> block(bytes);
  *data = block.data();
  gpu->blocks[*data] = std::move(block);
  gpu->bytes_allocated += bytes;
  return 0;
}

Status free_block(void* data) {
  ++gpu->allocator_calls;
  gpu->bytes_allocated -= gpu->blocks.at(data).size();
  gpu->blocks.erase(data);
  return 0;
}

Status start_copy(void* destination, const void* source, std::size_t bytes, Handle /*stream*/) {
  EXPECT_EQ(current_context, gpu);
  const std::scoped_lock lock(gpu->mutex);
  gpu->copies.emplace_back([=] { std::memcpy(destination, source, bytes); });
  return 0;
}

DriverApi fake_driver() {
  DriverApi api;
  api.get_context = [](Handle* context) { return *context = current_context, 0; };
  api.set_context = [](Handle context) { return current_context = context, 0; };
  api.create_pool = [](Handle* pool, const PoolProperties*) { return *pool = gpu, 0; };
  api.set_pool_attribute = [](Handle, int, void*) { return 0; };
  api.trim_pool = [](Handle, std::size_t) { return 0; };
  api.allocate_from_pool = [](void** data, std::size_t bytes, Handle, Handle) { return allocate_block(data, bytes); };
  api.free_to_pool = [](void* data, Handle) { return free_block(data); };
  api.allocate_pinned = [](void** data, std::size_t bytes, unsigned) {
    const std::scoped_lock lock(gpu->mutex);
    return *data = gpu->pinned.emplace_back(bytes).data(), 0;
  };
  api.copy_to_device = api.copy_to_host = start_copy;
  api.create_event = [](Handle* event, unsigned) {
    const std::scoped_lock lock(gpu->mutex);
    return *event = &gpu->events.emplace_back(0), 0;
  };
  api.record_event = [](Handle event, Handle) {
    const std::scoped_lock lock(gpu->mutex);
    return *static_cast<std::size_t*>(event) = gpu->copies_done + gpu->copies.size(), 0;
  };
  api.wait_for_event = [](Handle event) {
    const std::scoped_lock lock(gpu->mutex);
    return gpu->run_until(*static_cast<std::size_t*>(event));
  };
  api.wait_for_stream = [](Handle) {
    const std::scoped_lock lock(gpu->mutex);
    return gpu->run_until(SIZE_MAX);
  };
  api.pointer_attributes = [](unsigned, int*, void**, const void*) { return 0; };
  api.wait_for_context = [] { return 0; };
  return api;
}

class GpuMemory : public testing::Test {
 protected:
  GpuMemory() {
    gpu = &fake;
    current_context = nullptr;
  }

  FakeGpu fake;
  DriverApi api = fake_driver();
  PrimaryContext context{api, &fake, 1};
};

TEST_F(GpuMemory, ASteadyLoopMakesNoDriverCall) {
  DeviceMemory pool(context, capacity);
  auto& arena = pool.add_arena(nullptr);
  for (std::size_t round = 0; round < 50; ++round) {
    void* first = pool.allocate(arena, 100 + round);
    void* second = pool.allocate(arena, 100 + round);
    EXPECT_NE(first, second);
    void* large = pool.allocate(arena, megabyte - round);
    EXPECT_GE(fake.blocks.at(large).size(), megabyte - round);
    pool.release(arena, first, 100 + round);
    pool.release(arena, second, 100 + round);
    pool.release(arena, large, megabyte - round);
  }
  EXPECT_EQ(fake.allocator_calls, 3);
}

TEST_F(GpuMemory, ABlockIsNotHandedToAnotherStream) {
  DeviceMemory pool(context, capacity);
  auto& first = pool.add_arena(nullptr);
  auto& second = pool.add_arena(&api);
  void* block = pool.allocate(first, 1000);
  pool.release(first, block, 1000);
  EXPECT_NE(pool.allocate(second, 1000), block);
  EXPECT_EQ(pool.allocate(first, 1000), block);
}

TEST_F(GpuMemory, TheFreeListsAreBounded) {
  DeviceMemory pool(context, capacity);
  auto& arena = pool.add_arena(nullptr);
  for (std::size_t bytes = 1; bytes < capacity / 4; bytes += (bytes / 7) + 1) {
    pool.release(arena, pool.allocate(arena, bytes), bytes);
    EXPECT_LE(fake.bytes_allocated, capacity / 16);
  }
}

TEST_F(GpuMemory, CachedMemoryIsGivenBackBeforeRunningOut) {
  DeviceMemory pool(context, capacity);
  auto& arena = pool.add_arena(nullptr);
  pool.release(arena, pool.allocate(arena, megabyte), megabyte);
  void* everything = pool.allocate(arena, capacity);
  EXPECT_THROW(pool.allocate(arena, 1), OutOfMemoryError);
  EXPECT_THROW(pool.allocate(arena, SIZE_MAX), OutOfMemoryError);
  pool.release(arena, everything, capacity);
  EXPECT_NE(pool.allocate(arena, 1), nullptr);
}

TEST_F(GpuMemory, PlainAllocationsStandInForAMissingPool) {
  api.create_pool = [](Handle*, const PoolProperties*) { return 1; };
  api.allocate_from_pool = nullptr;
  api.allocate = allocate_block;
  api.free = free_block;
  DeviceMemory pool(context, capacity);
  auto& arena = pool.add_arena(nullptr);
  pool.release(arena, pool.allocate(arena, megabyte), megabyte);
  pool.release(arena, pool.allocate(arena, capacity), capacity);
  EXPECT_EQ(fake.bytes_allocated, 0U);
}

TEST_F(GpuMemory, AForkedChildGetsAnErrorAndFreesNothing) {
  DeviceMemory pool(context, capacity);
  auto& arena = pool.add_arena(nullptr);
  void* data = pool.allocate(arena, capacity);
  const bool before = driver_lost_in_fork.exchange(true);
  EXPECT_THROW(pool.allocate(arena, 1), DeviceError);
  pool.release(arena, data, capacity);
  driver_lost_in_fork = before;
  EXPECT_EQ(fake.allocator_calls, 1);
}

TEST_F(GpuMemory, TheCallersContextIsPutBack) {
  for (Handle callers : {Handle{nullptr}, Handle{&api}}) {
    current_context = callers;
    {
      const ContextScope scope(context);
      EXPECT_EQ(current_context, &fake);
    }
    EXPECT_EQ(current_context, callers);
  }
}

std::vector<std::uint32_t> counting(std::size_t bytes, std::uint32_t start) {
  std::vector<std::uint32_t> values((bytes + 3) / 4);
  std::iota(values.begin(), values.end(), start);
  return values;
}

TEST_F(GpuMemory, CopiesOfEverySizeArriveThoughTheHostReusesItsMemory) {
  Transfers transfers(context);
  for (const std::size_t bytes : {std::size_t{1}, (megabyte / 4) + 7, 2 * megabyte, (2 * megabyte) + 1, 7 * megabyte,
                                  (33 * megabyte) + 5, (65 * megabyte) + 5}) {
    const auto original = counting(bytes + 1, 1);
    auto host = original;
    char* const unaligned = reinterpret_cast<char*>(host.data()) + 1;
    std::vector<char> device(bytes);
    transfers.upload(nullptr, device.data(), unaligned, bytes);
    std::fill_n(unaligned, bytes, 0);
    transfers.download(nullptr, unaligned, device.data(), bytes);
    EXPECT_TRUE(host == original) << bytes;
  }
}

TEST_F(GpuMemory, PageLockedMemoryIsNotStagedAndIsFreeAgainOnReturn) {
  api.pointer_attributes = [](unsigned, int*, void** values, const void*) {
    return *static_cast<unsigned*>(values[0]) = constants::memory_on_host, 0;
  };
  Transfers transfers(context);
  constexpr std::size_t bytes = 5 * megabyte;
  auto host = counting(bytes, 1);
  std::vector<char> device(bytes);
  transfers.upload(nullptr, device.data(), host.data(), bytes);
  std::ranges::fill(host, 0);
  transfers.download(nullptr, host.data(), device.data(), bytes);
  EXPECT_TRUE(host == counting(bytes, 1));
  EXPECT_TRUE(fake.pinned.empty());
}

TEST_F(GpuMemory, ManyUploadsInFlightDoNotOverwriteEachOther) {
  Transfers transfers(context);
  constexpr std::size_t bytes = 100004;
  std::vector<std::vector<std::uint32_t>> device(100, counting(bytes, 0));
  for (std::uint32_t i = 0; i < device.size(); ++i)
    transfers.upload(nullptr, device[i].data(), counting(bytes, i).data(), bytes);
  fake.run_until(SIZE_MAX);
  for (std::uint32_t i = 0; i < device.size(); ++i) EXPECT_TRUE(device[i] == counting(bytes, i)) << i;
}

}  // namespace
}  // namespace strida::cuda
