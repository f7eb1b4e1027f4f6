// Eight threads that share arrays, pending or not. `make test-threads` runs these under ThreadSanitizer.
#include <array>
#include <latch>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "support.hpp"
#include "thread_count.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Threads);

constexpr int callers = 8;
// Kernels over a square with this side run without the graph's lock, and on the thread pool.
constexpr std::int64_t side = 384;

void in_parallel(const std::function<void(int)>& work) {
  const ThreadCount pool(3);
  std::latch start(callers);
  std::vector<std::jthread> threads;
  threads.reserve(callers);
  for (int number = 0; number < callers; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      work(number);
    });
  }
}

// Small whole numbers, whose sums and products are exact in any order.
Array square_of_digits() {
  return tabulate({side, side}, float64, [](std::int64_t i) { return i * i % 1009 % 10; });
}

TEST_P(Threads, RunEveryKindOfWorkOnOnePendingArray) {
  const std::array<std::function<Array(const Array&)>, callers> jobs = {
      [](const Array& x) { return sum(x * x, {.axis = 0}); },
      [](const Array& x) { return x - max(x, {.axis = 1, .keepdims = true}); },
      [](const Array& x) { return matmul(x, x.T()); },
      [](const Array& x) { return sort(x, {.axis = std::nullopt}); },
      [](const Array& x) { return cumsum(x); },
      [](const Array& x) { return take(x, argsort(x[0]), {.axis = 0}); },
      [](const Array& x) { return grad([&](const Array& w) { return sum(square(matmul(x, w))); })(x); },
      [](const Array& x) {
        Array own = x.copy();
        own[Slice{1}] += own[Slice{.stop = -1}];
        return own;
      },
  };
  const Array digits = square_of_digits();
  std::vector<Array> alone;
  alone.reserve(jobs.size());
  for (const auto& job : jobs) alone.push_back(job(digits * 2 + 1));
  eval(alone);

  for (int round = 0; round < callers; ++round) {
    const Array pending = digits * 2 + 1;
    in_parallel([&](int number) {
      // In odd rounds, pairs of threads do the same job.
      const int job = (round + (round % 2 == 0 ? number : number / 2)) % callers;
      EXPECT_TRUE(array_equal(jobs.at(job)(pending), alone[job])) << "job " << job;
    });
  }
}

TEST_P(Threads, WriteUnderArraysThatOthersAreComputing) {
  constexpr std::int64_t count = side * side;
  constexpr int rounds = 10;
  const Array rows = zeros({callers, count}, {.dtype = int64});
  for (int round = 0; round < rounds; ++round) {
    const Array doubled = rows * 2;
    const Array totals = sum(doubled + 1, {.axis = 1});
    in_parallel([&](int number) {
      const bool writes_first = (number + round) % 2 == 0;
      if (writes_first) rows[number] += number;
      const int other = (number + 1) % callers;
      EXPECT_HOLDS(totals[other], count * (2 * round * other + 1), int64);
      EXPECT_HOLDS(max(doubled[other]), 2 * round * other, int64);
      if (!writes_first) rows[number] += number;
    });
  }
  EXPECT_SAME(sum(rows, {.axis = 1}), arange(callers) * (rounds * count));
}

TEST_P(Threads, BuildOnAndDropEachOthersArrays) {
  // Each only moves the elements.
  const std::array<std::function<Array(const Array&)>, 5> steps = {
      [](const Array& x) { return x.T(); },
      [](const Array& x) { return roll(x, 5, {.axis = 1}); },
      [](const Array& x) { return concat({x[Slice{40}], x[Slice{.stop = 40}]}); },
      [](const Array& x) { return (x + max(x)) - 9; },
      [](const Array& x) { return sort(x); },
  };
  const Array digits = square_of_digits();
  const auto total = sum(digits).item<double>();
  const std::int64_t bytes_before = stats().bytes_in_use;
  std::vector<Array> shared(4, digits);
  std::mutex mutex;
  in_parallel([&](int number) {
    std::minstd_rand random(number + 1);
    const auto pick = [&] {
      const std::scoped_lock lock(mutex);
      return shared[random() % shared.size()];
    };
    for (int round = 0; round < 24; ++round) {
      Array next = steps.at(random() % steps.size())(pick());
      {
        const std::scoped_lock lock(mutex);
        std::swap(next, shared[random() % shared.size()]);
      }
      if (round % 4 == 0) {
        EXPECT_HOLDS(sum(pick()), total, float64);
      }
      if (round % 8 == 1) static_cast<void>(explain(pick()));
      if (round == number) synchronize();
      if (round == callers + number) memory_pool().release();
    }
  });
  for (const Array& array : shared) EXPECT_TRUE(array_equal(sort(array, {.axis = {}}), sort(digits, {.axis = {}})));
  shared.clear();
  EXPECT_EQ(stats().bytes_in_use, bytes_before);
}

}  // namespace
}  // namespace strida::test
