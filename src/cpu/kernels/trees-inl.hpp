// Reduces rows and columns as trees, for any operation. Highway includes this once for each instruction set.
#if defined(STRIDA_CPU_TREES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STRIDA_CPU_TREES_INL
#undef STRIDA_CPU_TREES_INL
#else
#define STRIDA_CPU_TREES_INL
#endif

#include "cpu/kernels/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {

// An operation combines elements or vectors of them. `finish` is applied to every result that leaves a kernel.
struct Sum {
  template <class T>
  static HWY_INLINE T combine(T a, T b) {
    if constexpr (is_complex_type<T> || std::is_arithmetic_v<T>) {
      return rules::add(a, b);
    } else {
      return a + b;
    }
  }
  // NumPy's sums start from +0, so they are never -0.
  template <class T>
  static HWY_INLINE T finish(T x) {
    return combine(x, T{});
  }
};

// What a row is read in: vectors, or single complex numbers.
template <class T>
struct PackOf {
  using Type = Vector<T>;
};
template <class T>
struct PackOf<Complex<T>> {
  using Type = Complex<T>;
};

template <class Op, class T, class V>
HWY_INLINE T combine_lanes(V vector) {
  if constexpr (sizeof(V) == sizeof(T)) {
    return load<T>(reinterpret_cast<const std::byte*>(&vector));
  } else {
    using Half = std::conditional_t<sizeof(V) == 2 * sizeof(T), T, Vector<T, sizeof(V) / 2>>;
    const auto* halves = reinterpret_cast<const std::byte*>(&vector);
    return combine_lanes<Op, T>(Op::combine(load_vector<Half>(halves, 0), load_vector<Half>(halves, 1)));
  }
}

/// The elements of a row, as a *source*: something that gives the vector or element at a distance in bytes.
struct PlainRow {
  const std::byte* data;

  template <class V>
  HWY_INLINE V at(std::int64_t offset) const {
    return load_vector<V>(data + offset);
  }
};

// No accumulator takes more than 16 values in sequence, as in pairwise summation.
inline constexpr std::int64_t sequential_packs = 64;

template <class Op, class Pack, class Source>
HWY_INLINE Pack combine_few_packs(Source source, std::int64_t first, std::int64_t count) {
  constexpr std::int64_t size = size_of<Pack>;
  const std::int64_t end = (first + count) * size;
  std::int64_t offset = first * size;
  Pack a = source.template at<Pack>(offset);
  if (count >= 4) {
    Pack b = source.template at<Pack>(offset + size);
    Pack c = source.template at<Pack>(offset + 2 * size);
    Pack d = source.template at<Pack>(offset + 3 * size);
    for (offset += 4 * size; offset + 4 * size <= end; offset += 4 * size) {
      a = Op::combine(a, source.template at<Pack>(offset));
      b = Op::combine(b, source.template at<Pack>(offset + size));
      c = Op::combine(c, source.template at<Pack>(offset + 2 * size));
      d = Op::combine(d, source.template at<Pack>(offset + 3 * size));
    }
    a = Op::combine(Op::combine(a, b), Op::combine(c, d));
  } else {
    offset += size;
  }
  for (; offset < end; offset += size) a = Op::combine(a, source.template at<Pack>(offset));
  return a;
}

template <class Op, class Pack, class Source>
#ifdef __clang__
// Clang 19 makes a loop of this recursion, and starts its minimum or maximum of integer vectors from a wrong value.
[[clang::disable_tail_calls]]
#endif
HWY_NOINLINE Pack combine_packs(Source source, std::int64_t first, std::int64_t count) {
  if (count <= sequential_packs) return combine_few_packs<Op, Pack>(source, first, count);
  const std::int64_t half = (count + 7) / 8 * 4;
  const Pack earlier = combine_packs<Op, Pack>(source, first, half);
  return Op::combine(earlier, combine_packs<Op, Pack>(source, first + half, count - half));
}

template <class Op, class T, class Source>
HWY_INLINE T reduce_row(Source source, std::int64_t count) {
  using Pack = typename PackOf<T>::Type;
  constexpr std::int64_t lanes = size_of<Pack> / size_of<T>;
  const std::int64_t packs = count / lanes;
  std::int64_t i = packs * lanes;
  const bool has_tail = i < count;
  T result = has_tail ? source.template at<T>(i * size_of<T>) : T{};
  while (++i < count) result = Op::combine(result, source.template at<T>(i * size_of<T>));
  if (packs > 0) {
    const T body = combine_lanes<Op, T>(packs <= sequential_packs ? combine_few_packs<Op, Pack>(source, 0, packs)
                                                                  : combine_packs<Op, Pack>(source, 0, packs));
    result = has_tail ? Op::combine(body, result) : body;
  }
  return Op::finish(result);
}

template <class Op, class T>
HWY_NOINLINE void reduce_rows(Rows values, std::int64_t rows, std::int64_t columns, T* results) {
  for (std::int64_t row = 0; row < rows; ++row) results[row] = reduce_row<Op, T>(PlainRow{values.row(row)}, columns);
}

// Combines the first `count` rows, from one to four, into `output`, which may be the first of them.
template <class Op, class T>
HWY_NOINLINE void combine_rows(Rows values, std::int64_t count, std::int64_t columns, std::byte* output) {
  const std::byte* first = values.data;
  if (count == 4) {
    STRIDA_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < columns; ++i) {
      const T low = Op::combine(load<T>(first, i), load<T>(values.row(1), i));
      const T high = Op::combine(load<T>(values.row(2), i), load<T>(values.row(3), i));
      store(output, i, Op::finish(Op::combine(low, high)));
    }
    return;
  }
  if (count == 1) {
    for (std::int64_t i = 0; i < columns; ++i) store(output, i, Op::finish(load<T>(first, i)));
  }
  for (std::int64_t row = 1; row < count; ++row, first = output) {
    STRIDA_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < columns; ++i) {
      store(output, i, Op::finish(Op::combine(load<T>(first, i), load<T>(values.row(row), i))));
    }
  }
}

// A tree over the rows, four at a time. `scratch` may be where gapless `values` are.
template <class Op, class T>
HWY_NOINLINE void reduce_columns(Rows values, std::int64_t rows, std::int64_t columns, std::byte* scratch, T* results) {
  const Rows level = {scratch, columns * size_of<T>};
  while (rows > 4) {
    const std::int64_t groups = rows / 4;
    // The four quarters of gapless rows combine in one loop, however few the columns. That reorders the rows, which
    // would change which complex NaN wins.
    if (values.pitch == level.pitch && (!is_complex_type<T> || std::is_same_v<Op, Sum>)) {
      combine_rows<Op, T>({values.data, groups * values.pitch}, 4, groups * columns, level.data);
    } else {
      for (std::int64_t group = 0; group < groups; ++group) {
        combine_rows<Op, T>({values.row(4 * group), values.pitch}, 4, columns, level.row(group));
      }
    }
    if (rows % 4 != 0)
      combine_rows<Op, T>({values.row(4 * groups), values.pitch}, rows % 4, columns, level.row(groups));
    rows = (rows + 3) / 4;
    values = level;
  }
  combine_rows<Op, T>(values, rows, columns, reinterpret_cast<std::byte*>(results));
}

// Sum, Prod, Min and Max, whose one field is the result so far.
template <class Op, class T>
struct Fold {
  static constexpr int fields = 1;

  static void across(const ReducedTile& tile, Partial partial) {
    reduce_rows<Op>(tile.values, tile.rows, tile.columns, partial.field<T>(0));
  }

  static void down(const ReducedTile& tile, Partial partial) {
    reduce_columns<Op>(tile.values, tile.rows, tile.columns, tile.scratch, partial.field<T>(0));
  }

  static void merge(Partial earlier, Partial later, std::int64_t lanes, std::int64_t /*earlier_count*/,
                    std::int64_t /*later_count*/) {
    combine_rows<Op, T>({earlier.data, later.data - earlier.data}, 2, lanes, earlier.data);
  }
};

template <class Kernels>
constexpr Reducer reducer = {Kernels::across, Kernels::down, Kernels::merge, Kernels::fields};

}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
