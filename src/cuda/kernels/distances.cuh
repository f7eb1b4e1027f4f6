// Sums over all pairs of rows. A block takes a square tile of the result, and each thread a patch of it in registers.
#pragma once

#include "cuda/prelude/memory.cuh"
#include "program/distance_rules.hpp"

template <class T, int Term, int Threads>
struct PairSums {
  using Parameters = rules::PairSums;
  static constexpr auto term = static_cast<rules::PairTerm>(Term);
  static constexpr int side = 64;
  static constexpr int depth = 16;
  static constexpr int patch_columns = 4;
  static constexpr int patch_rows = side * side / Threads / patch_columns;
  static constexpr int loads = side * depth / Threads;

  struct Tile {
    i64 row;
    i64 column;
    int rows;
    int columns;
  };

  static Tile find_tile(const Parameters& p) {
    const u32 across = (p.columns + side - 1) / side;
    const i64 row = i64{blockIdx.x / across} * side;
    const i64 column = i64{blockIdx.x % across} * side;
    return {row, column, int(lesser<i64>(side, p.rows - row)), int(lesser<i64>(side, p.columns - column))};
  }

  static T plus_term(T sum, T a, T b) {
    if constexpr (term == rules::PairTerm::AbsoluteDifference) return sum + fabs(a - b);
    if constexpr (term == rules::PairTerm::SquaredDifference) return fma(a - b, a - b, sum);
    if constexpr (term == rules::PairTerm::Maximum) return sum + fmax(a, b);
    return sum + T(a != b);
  }

  static void store(const Parameters& p, const Tile& tile, int row, int column, T sum) {
    static_cast<T*>(p.result)[(tile.row + row) * p.columns + tile.column + column] = p.root ? sqrt(sum) : sum;
  }

  // What lies outside the array reads as zero, whose term is zero.
  static void fetch(T (&values)[loads], const T* first_row, int rows, int length, int start) {
    const int k = start + threadIdx.x % depth;
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const int row = threadIdx.x / depth + i * (Threads / depth);
      values[i] = row < rows && k < length ? first_row[row * length + k] : T(0);
    }
  }

  static void sum_tile(const Parameters& p, const Tile& tile) {
    // The padding spreads a column over the banks, and keeps each patch aligned for wide reads.
    __shared__ __align__(16) T x_slab[depth][side + 4];
    __shared__ __align__(16) T y_slab[depth][side + 4];
    const int length = p.length;
    const T* const x = static_cast<const T*>(p.x) + tile.row * length;
    const T* const y = static_cast<const T*>(p.y) + tile.column * length;
    const int first_row = threadIdx.x / (side / patch_columns) * patch_rows;
    const int first_column = threadIdx.x % (side / patch_columns) * patch_columns;

    constexpr int area = patch_rows * patch_columns;
    T totals[area] = {};
    T next_x[loads];
    T next_y[loads];
    fetch(next_x, x, tile.rows, length, 0);
    fetch(next_y, y, tile.columns, length, 0);
    for (int group = 0; group < length; group += rules::terms_in_group) {
      T sums[area] = {};
#pragma unroll 1
      for (int start = group; start < lesser(length, group + rules::terms_in_group); start += depth) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < loads; ++i) {
          x_slab[threadIdx.x % depth][threadIdx.x / depth + i * (Threads / depth)] = next_x[i];
          y_slab[threadIdx.x % depth][threadIdx.x / depth + i * (Threads / depth)] = next_y[i];
        }
        __syncthreads();
        fetch(next_x, x, tile.rows, length, start + depth);
        fetch(next_y, y, tile.columns, length, start + depth);
#pragma unroll 4
        for (int k = 0; k < depth; ++k) {
          Pack<T, patch_rows> a;
          Pack<T, patch_columns> b;
          load<16>(a, &x_slab[k][first_row], patch_rows);
          load<16>(b, &y_slab[k][first_column], patch_columns);
#pragma unroll
          for (int i = 0; i < area; ++i)
            sums[i] = plus_term(sums[i], a.get(i / patch_columns), b.get(i % patch_columns));
        }
      }
#pragma unroll
      for (int i = 0; i < area; ++i) totals[i] += sums[i];
    }
#pragma unroll
    for (int i = 0; i < area; ++i) {
      const int row = first_row + i / patch_columns;
      const int column = first_column + i % patch_columns;
      if (row < tile.rows && column < tile.columns) store(p, tile, row, column, totals[i]);
    }
  }

  static void run(const Parameters& p) { sum_tile(p, find_tile(p)); }
};

// Turns products into squared distances as |x|^2 + |y|^2 - 2 x.y, and sums directly wherever that cancels.
template <class T, int Term, int Threads>
struct PairSumsFromProducts : PairSums<T, Term, Threads> {
  using Base = PairSums<T, Term, Threads>;
  using Base::side;
  using typename Base::Parameters;
  using typename Base::Tile;
  // The product's rounding error may grow by at most this factor.
  static constexpr int max_cancellation = 8;
  // With more pairs than this to redo, it is quicker to redo the whole tile.
  static constexpr int max_single_pairs = 128;

  static void sum_pair_in_warp(const Parameters& p, const Tile& tile, int row, int column) {
    const T* const x = static_cast<const T*>(p.x) + (tile.row + row) * p.length;
    const T* const y = static_cast<const T*>(p.y) + (tile.column + column) * p.length;
    T sum = 0;
#pragma unroll 8
    for (int k = threadIdx.x % 32; k < p.length; k += 32) sum = Base::plus_term(sum, x[k], y[k]);
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
    if (threadIdx.x % 32 == 0) Base::store(p, tile, row, column, sum);
  }

  static void run(const Parameters& p) {
    constexpr int steps = side * side / Threads;
    __shared__ int doubtful_count;
    __shared__ int doubtful[max_single_pairs];
    if (threadIdx.x == 0) doubtful_count = 0;
    __syncthreads();

    const Tile tile = Base::find_tile(p);
    const int column = threadIdx.x % side;
    const auto row_at = [](int step) { return int(threadIdx.x) / side + step * (Threads / side); };
    if (column < tile.columns) {
      const T y_square = static_cast<const T*>(p.y_squares)[tile.column + column];
      T products[steps];
      T squares[steps];
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        const i64 row = tile.row + lesser(row_at(step), tile.rows - 1);
        products[step] = static_cast<const T*>(p.result)[row * p.columns + tile.column + column];
        squares[step] = static_cast<const T*>(p.x_squares)[row] + y_square;
      }
#pragma unroll
      for (int step = 0; step < steps; ++step) {
        if (row_at(step) >= tile.rows) break;
        const T sum = fma(T(-2), products[step], squares[step]);
        // NaN and overflow fail this test too.
        if (sum >= squares[step] / max_cancellation && !rules::is_inf(sum)) {
          Base::store(p, tile, row_at(step), column, sum);
        } else if (const int place = atomicAdd(&doubtful_count, 1); place < max_single_pairs) {
          doubtful[place] = row_at(step) * side + column;
        }
      }
    }
    __syncthreads();
    if (doubtful_count > max_single_pairs) return Base::sum_tile(p, tile);
    for (int place = threadIdx.x / 32; place < doubtful_count; place += Threads / 32) {
      sum_pair_in_warp(p, tile, doubtful[place] / side, doubtful[place] % side);
    }
  }
};
