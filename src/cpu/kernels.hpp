// The precompiled loops that programs are run with, and the table that holds those for this processor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "program/primitive.hpp"

namespace strida::cpu {

/// Rows of contiguous elements, `pitch` bytes apart.
struct Rows {
  std::byte* data;
  std::int64_t pitch;

  std::byte* row(std::int64_t index) const { return data + index * pitch; }
};

/// The operands of an elementwise kernel. The output may be an argument of the same element size, exactly.
struct Call {
  std::array<Rows, max_arity> args;
  Rows output;
  std::int64_t rows;
  std::int64_t columns;
  /// Bit `i` is set when each row of argument `i` is one element that stands for all. Some argument is not.
  unsigned repeated;
};

using Kernel = void (*)(const Call&);

/// Elements at any distances, in bytes: `pitch` from row to row and `step` along a row.
struct Strided {
  std::byte* data;
  std::int64_t pitch;
  std::int64_t step;
};

/// The two sides do not overlap.
using CopyKernel = void (*)(Strided to, Strided from, std::int64_t rows, std::int64_t columns);

/// The running state of several reductions side by side, as up to `max_fields` arrays. The first holds the results.
struct Partial {
  static constexpr int max_fields = 3;

  std::byte* data;
  std::int64_t field_bytes;

  template <class T>
  T* field(int index) const {
    return reinterpret_cast<T*>(data + index * field_bytes);
  }
};

/// A tile of a reduction's operand.
struct ReducedTile {
  Rows values;
  std::int64_t rows;
  std::int64_t columns;
  /// For ArgMin and ArgMax: the position of the first element, and the distance to the next that is reduced with it.
  std::int64_t position;
  std::int64_t position_step;
  /// Room for two copies of the tile.
  std::byte* scratch;
  /// For a sum of terms: their second operand, and whether each of its rows is one element that stands for all.
  Rows others;
  bool others_repeated;
};

struct Reducer {
  /// Starts one reduction from each row.
  void (*across)(const ReducedTile&, Partial) = nullptr;
  /// Starts one reduction from each column.
  void (*down)(const ReducedTile&, Partial) = nullptr;
  /// Folds `later` into `earlier`. Each holds `lanes` reductions, of `earlier_count` and `later_count` elements.
  void (*merge)(Partial earlier, Partial later, std::int64_t lanes, std::int64_t earlier_count,
                std::int64_t later_count) = nullptr;
  int fields = 1;
};

/// A kernel, and roughly how many times longer it takes than an addition of as many bytes.
struct Elementwise {
  Kernel kernel = nullptr;
  int cost = 1;
};

/// An array with an entry for each value of an enumeration.
template <class Key, std::size_t count, class Entry>
struct Lookup {
  std::array<Entry, count> entries{};

  Entry& operator[](Key key) { return entries[static_cast<std::size_t>(key)]; }
  const Entry& operator[](Key key) const { return entries[static_cast<std::size_t>(key)]; }
};

template <class Entry>
using ByDType = Lookup<DType, all_dtypes.size(), Entry>;

/// One operation of a pair that a single kernel does, as `second(first(a, b), c)`.
enum class Link : std::uint8_t { Add, Multiply, Subtract, SubtractFrom };

template <class Entry>
using ByLink = Lookup<Link, 4, Entry>;

struct KernelTable {
  /// By the dtype of the last operand.
  Lookup<Primitive, primitive_table.size(), ByDType<Elementwise>> primitives;
  /// From, and then to. From bool to bool makes every true byte 1.
  ByDType<ByDType<Elementwise>> casts;
  /// Those for bool need every true byte to be 1.
  Lookup<Reduction, static_cast<std::size_t>(Reduction::SquaredDeviations) + 1, ByDType<Reducer>> reducers;
  /// Sums of `a * b` and of `(a - b)^2` that store no term. For real floating-point dtypes.
  ByDType<Reducer> product_sums;
  ByDType<Reducer> distance_sums;
  /// By first link, which is never SubtractFrom, and second. For real floating-point dtypes. Each link rounds.
  ByLink<ByLink<ByDType<Kernel>>> pairs;
  ByDType<CopyKernel> copies;
};

/// The kernels for the best instruction set that Highway reports.
KernelTable make_kernel_table();

/// The same, made once.
inline const KernelTable& kernels() {
  static const KernelTable table = make_kernel_table();
  return table;
}

// Each file in kernels/ fills in its part of the table.
void add_arithmetic(KernelTable& table);
void add_casts(KernelTable& table);
void add_comparisons(KernelTable& table);
void add_copies(KernelTable& table);
void add_division(KernelTable& table);
void add_elementary(KernelTable& table);
void add_pairs(KernelTable& table);
void add_random(KernelTable& table);
void add_reducers(KernelTable& table);
void add_scalar(KernelTable& table);
void add_special(KernelTable& table);
void add_sums(KernelTable& table);

}  // namespace strida::cpu
