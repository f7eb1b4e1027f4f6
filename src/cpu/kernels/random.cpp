// Random draws. A batch of Philox blocks is made in vectors, and then turned into the distribution's values.
#include "cpu/kernels/elements.hpp"
#include "program/sampling_rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/random.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

namespace draws = rules::random;
using draws::Wide;
using draws::Word;

constexpr int batch_blocks = 128;
// Shorter rows are drawn one element at a time.
constexpr int min_batched_columns = 8;

// The blocks with the given numbers, word by word.
class Batch {
 public:
  /// `number(i)` is also asked for a few blocks beyond `count`.
  template <class Number>
  HWY_INLINE void generate(int count, Wide key, draws::Purpose purpose, const Number& number) {
    const int padded = (count + group - 1) / group * group;
    for (int i = 0; i < padded; ++i) numbers_[i] = number(i);
    for (int i = 0; i < padded; i += group) generate_group(i, key, purpose);
  }

  HWY_INLINE draws::Block operator[](int i) const { return {words_[0][i], words_[1][i], words_[2][i], words_[3][i]}; }

 private:
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  static constexpr int lanes = vector_bytes / sizeof(Wide);
  // Independent vectors hide the latency of a round.
  static constexpr int vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
  static constexpr int group = lanes * vectors;

  // Each word lies in the low half of a 64-bit lane. Nothing reads the high halves.
  HWY_INLINE void generate_group(int first, Wide key, draws::Purpose purpose) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<std::uint64_t> wide;
    const hn::Repartition<Word, decltype(wide)> halves;
    const hn::Rebind<Word, decltype(wide)> narrow;
    std::array<std::array<hn::Vec<decltype(wide)>, 4>, vectors> blocks;
    for (int v = 0; v < vectors; ++v) {
      const auto number = LoadU(wide, &numbers_[first + v * lanes]);
      blocks[v] = {number, hn::ShiftRight<32>(number), Zero(wide), Set(wide, static_cast<Word>(purpose))};
    }
    auto key0 = static_cast<Word>(key);
    auto key1 = static_cast<Word>(key >> 32U);
#pragma GCC unroll 10
    for (int round = 0; round < draws::philox_rounds; ++round) {
#pragma GCC unroll 4
      for (auto& block : blocks) {
        const auto low = MulEven(BitCast(halves, block[0]), Set(halves, draws::philox_multiplier0));
        const auto high = MulEven(BitCast(halves, block[2]), Set(halves, draws::philox_multiplier1));
        block = {Xor(hn::ShiftRight<32>(high), Xor(block[1], Set(wide, key0))), high,
                 Xor(hn::ShiftRight<32>(low), Xor(block[3], Set(wide, key1))), low};
      }
      key0 += draws::philox_key_step0;
      key1 += draws::philox_key_step1;
    }
    for (int v = 0; v < vectors; ++v) {
      for (int w = 0; w < 4; ++w) StoreU(TruncateTo(narrow, blocks[v][w]), narrow, &words_[w][first + v * lanes]);
    }
  }
#else
  static constexpr int group = 1;

  HWY_INLINE void generate_group(int first, Wide key, draws::Purpose purpose) {
    const draws::Block block = draws::block_at(numbers_[first], key, purpose);
    for (int w = 0; w < 4; ++w) words_[w][first] = block.word(w);
  }
#endif

  alignas(vector_bytes) std::array<std::uint64_t, batch_blocks> numbers_;
  alignas(vector_bytes) std::array<std::array<Word, batch_blocks>, 4> words_;
};

// One row of an argument, which may be one element that stands for all.
template <class T>
struct Row {
  Row(const Call& call, unsigned argument, std::int64_t row)
      : data(call.args[argument].row(row)), step(((call.repeated >> argument) & 1U) != 0 ? 0 : 1) {}

  T operator[](std::int64_t index) const { return load<T>(data, index * step); }

  const std::byte* data;
  std::int64_t step;
};

template <class Distribution>
HWY_INLINE void draw_singly(const Call& call) {
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const Row<Wide> counters(call, 0, row);
    const Row<Wide> keys(call, 1, row);
    const Row<typename Distribution::Value> parameters(call, 2, row);
    for (std::int64_t i = 0; i < call.columns; ++i) {
      store(call.output.row(row), i, draws::draw<Distribution>(counters[i], keys[i], parameters[i]));
    }
  }
}

HWY_INLINE bool are_neighbours(const std::byte* counters, int count) {
  Wide expected = load<Wide>(counters);
  Wide differences = 0;
  for (int i = 0; i < count; ++i) differences |= load<Wide>(counters, i) ^ expected++;
  return differences == 0;
}

// The standard values at up to `left` counters.
template <class Distribution>
class Standards {
 public:
  using T = typename Distribution::Value;

  HWY_INLINE Standards(const std::byte* counters, std::int64_t left, Wide key) {
    const auto first = load<Wide>(counters);
    skip_ = static_cast<int>(first % width);
    count_ = static_cast<int>(std::min<std::int64_t>(left, batch_blocks * width - skip_));
    Batch batch;
    if (are_neighbours(counters, count_)) {
      const int blocks = (skip_ + count_ + width - 1) / width;
      // Counters wrap around.
      batch.generate(blocks, key, Distribution::purpose, [&](int i) { return (first / width + i) & (~0ULL / width); });
      transform(batch, blocks, std::make_integer_sequence<int, width>());
      return;
    }
    skip_ = 0;
    count_ = std::min(count_, batch_blocks);
    batch.generate(count_, key, Distribution::purpose,
                   [&](int i) { return load<Wide>(counters, std::min(i, count_ - 1)) / width; });
    transform(batch, count_, std::make_integer_sequence<int, width>());
    for (int i = 0; i < count_; ++i) values_[i] = values_[i * width + load<Wide>(counters, i) % width];
  }

  int count() const { return count_; }
  const T* data() const { return &values_[skip_]; }

 private:
  static constexpr int width = Distribution::per_block;

  template <int... index>
  HWY_INLINE void transform(const Batch& batch, int blocks, std::integer_sequence<int, index...> /*within*/) {
    for (int i = 0; i < blocks; ++i) {
      const draws::Block block = batch[i];
      ((values_[i * width + index] = Distribution::standard(block, index)), ...);
    }
  }

  alignas(vector_bytes) std::array<T, std::size_t{batch_blocks} * width> values_;
  int skip_;
  int count_;
};

template <class Distribution>
[[gnu::flatten]] void draw_kernel(const Call& shared) {
  using T = typename Distribution::Value;
  const Call call = shared;
  if ((call.repeated & 3U) != 2U || call.columns < min_batched_columns) return draw_singly<Distribution>(call);
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const auto key = load<Wide>(call.args[1].row(row));
    const Row<T> parameters(call, 2, row);
    for (std::int64_t done = 0; done < call.columns;) {
      const std::byte* counters = call.args[0].row(row) + done * size_of<Wide>;
      std::byte* output = call.output.row(row) + done * size_of<T>;
      const Standards<Distribution> standards(counters, call.columns - done, key);
      const int count = standards.count();
      const T* values = standards.data();
      const auto finish = [=](auto parameter) {
        STRIDA_INDEPENDENT_ITERATIONS
        for (int i = 0; i < count; ++i) {
          store(output, i, Distribution::finish(values[i], parameter(i), load<Wide>(counters, i), key));
        }
      };
      if (parameters.step == 0) {
        finish([only = parameters[0]](int /*i*/) { return only; });
      } else {
        finish([=](int i) { return load<T>(parameters.data, done + i); });
      }
      done += count;
    }
  }
}

// Most elements need only their first block, so those are made in batches. Unless `keyed`, the key is zero and the
// second operand is a parameter.
template <auto sampler, bool keyed = true>
[[gnu::flatten]] void sampler_kernel(const Call& call) {
  const bool batches = (!keyed || (call.repeated & 2U) != 0) && call.columns >= min_batched_columns;
  Batch batch;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const Row<Wide> counters(call, 0, row);
    const Row<std::int64_t> second(call, 1, row);
    const Row<double> parameters(call, 2, row);
    for (std::int64_t i = 0; i < call.columns; ++i) {
      const Wide key = keyed ? second[i] : 0;
      const auto place = static_cast<int>(i % batch_blocks);
      if (batches && place == 0) {
        const auto count = static_cast<int>(std::min<std::int64_t>(call.columns - i, batch_blocks));
        batch.generate(count, key, draws::Purpose::Sampling,
                       [&](int j) { return counters[i + std::min(j, count - 1)]; });
      }
      const draws::Block first = batches ? batch[place] : draws::Block{};
      const draws::Substream stream(counters[i], key, batches ? &first : nullptr);
      if constexpr (keyed) {
        store(call.output.row(row), i, sampler(stream, parameters[i]));
      } else {
        store(call.output.row(row), i, sampler(stream, second[i], parameters[i]));
      }
    }
  }
}

template <template <class> class Distribution>
void define_real(ByDType<Elementwise>& row, int cost) {
  row[float32] = {draw_kernel<Distribution<float>>, cost};
  row[float64] = {draw_kernel<Distribution<double>>, cost};
}

void define_random(KernelTable& table) {
  using P = Primitive;
  define_real<draws::Uniform>(table.primitives[P::RandomUniform], 12);
  define_real<draws::Normal>(table.primitives[P::RandomNormal], 24);
  define_real<draws::Exponential>(table.primitives[P::RandomExponential], 24);
  table.primitives[P::RandomInteger][uint32] = {draw_kernel<draws::Integer<Word>>, 24};
  table.primitives[P::RandomInteger][uint64] = {draw_kernel<draws::Integer<Wide>>, 24};

  constexpr int sampler_cost = 256;
  table.primitives[P::RandomGamma][float64] = {sampler_kernel<draws::gamma>, sampler_cost};
  table.primitives[P::RandomPoisson][float64] = {sampler_kernel<draws::poisson>, sampler_cost};
  table.primitives[P::RandomZipf][float64] = {sampler_kernel<draws::zipf>, sampler_cost};
  table.primitives[P::RandomVonMises][float64] = {sampler_kernel<draws::von_mises>, sampler_cost};
  table.primitives[P::RandomBinomial][float64] = {sampler_kernel<draws::binomial, false>, sampler_cost};
  table.primitives[P::RandomHypergeometric][float64] = {sampler_kernel<draws::hypergeometric, false>, sampler_cost};
}

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {

HWY_EXPORT(define_random);
void add_random(KernelTable& table) { HWY_DYNAMIC_DISPATCH(define_random)(table); }

}  // namespace strida::cpu
#endif
