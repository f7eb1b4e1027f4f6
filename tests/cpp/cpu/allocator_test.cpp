// Alignment, reuse and the cap of the caching allocator.
#include "cpu/allocator.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

#include "strida/error.hpp"

namespace strida::cpu {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

TEST(Allocator, BlocksAreAlignedAndLittleLargerThanAsked) {
  Allocator memory(64 * mebibyte);
  for (std::size_t bytes = 1; bytes < 9 * mebibyte; bytes += bytes / 9 + 1) {
    auto* data = static_cast<char*>(memory.allocate(bytes));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 64, 0U);
    std::fill_n(data, bytes, 1);
    memory.release(data, bytes);
    EXPECT_GE(memory.use().cached_bytes, bytes);
    EXPECT_LE(memory.use().cached_bytes, bytes + std::max<std::size_t>(bytes / 4, 63));
    memory.trim(0);
  }
}

TEST(Allocator, ReusesAReleasedBlock) {
  Allocator memory(64 * mebibyte);
  for (const std::size_t bytes : {std::size_t{40}, std::size_t{5000}, 3 * mebibyte}) {
    void* first = memory.allocate(bytes);
    memory.release(first, bytes);
    void* second = memory.allocate(bytes - 1);
    EXPECT_EQ(second, first);
    memory.release(second, bytes - 1);
  }
}

TEST(Allocator, GivesUpTheOldestBlocksAtItsCap) {
  Allocator memory(10 * mebibyte);
  for (const std::size_t size : {4, 3, 5, 12}) memory.release(memory.allocate(size * mebibyte), size * mebibyte);
  EXPECT_EQ(memory.use().cached_bytes, 8 * mebibyte);
}

TEST(Allocator, WorksAfterRunningOutOfMemory) {
  Allocator memory(mebibyte);
  memory.release(memory.allocate(100), 100);
  EXPECT_THROW(memory.allocate(std::size_t{1} << 58U), OutOfMemoryError);
  EXPECT_EQ(memory.use().cached_bytes, 0U);
  EXPECT_THROW(memory.allocate(std::numeric_limits<std::size_t>::max()), OutOfMemoryError);
  memory.release(memory.allocate(100), 100);
  EXPECT_EQ(memory.use().cached_bytes, 128U);
}

}  // namespace
}  // namespace strida::cpu
