// Chains of matrix products, and the forms that strida::linalg has of functions outside it.
#include <limits>
#include <optional>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/factorisations.hpp"
#include "strida/diagonals.hpp"
#include "strida/linalg.hpp"

namespace strida::linalg {

using namespace ops;

namespace {

/// The cheapest way to bracket a product of matrices, found for ever longer runs of them.
class Chain {
 public:
  explicit Chain(std::vector<Array> matrices)
      : matrices_(std::move(matrices)), count_(matrices_.size()), runs_(count_ * count_) {
    for (std::size_t length = 2; length <= count_; ++length) {
      for (std::size_t first = 0; first + length <= count_; ++first) choose_cut(first, first + length - 1);
    }
  }

  Array product(std::size_t first, std::size_t last) {
    if (first == last) return matrices_[first];
    const std::size_t cut = run(first, last).cut;
    return matmul(product(first, cut - 1), product(cut, last));
  }

 private:
  struct Run {
    double cost = 0;
    /// The first matrix of the right factor.
    std::size_t cut = 0;
  };

  Run& run(std::size_t first, std::size_t last) { return runs_[first * count_ + last]; }

  void choose_cut(std::size_t first, std::size_t last) {
    const auto side = [&](std::size_t matrix, int axis) { return static_cast<double>(matrices_[matrix].shape(axis)); };
    const double elements = side(first, 0) * side(last, 1);
    Run best = {std::numeric_limits<double>::infinity(), last};
    for (std::size_t cut = first + 1; cut <= last; ++cut) {
      const double cost = run(first, cut - 1).cost + run(cut, last).cost + elements * side(cut, 0);
      if (cost < best.cost) best = {cost, cut};
    }
    run(first, last) = best;
  }

  std::vector<Array> matrices_;
  std::size_t count_;
  std::vector<Run> runs_;
};

}  // namespace

Array matrix_power(const Array& a, std::int64_t n) try {
  check_square(a);
  if (n == 0) return identities(a.shape(), a.dtype(), a.device()).copy();
  if (n == 1) return a.copy();
  Array square = n < 0 ? inv(a) : a;
  std::optional<Array> result;
  for (auto bits = n < 0 ? -static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n);; bits /= 2) {
    if (bits % 2 == 1) result = result ? matmul(*result, square) : square;
    if (bits == 1) return result.value_or(square);
    square = matmul(square, square);
  }
} catch (...) {
  rethrow_as("matrix_power");
}

Array multi_dot(std::span<const Array> arrays) try {
  if (arrays.size() < 2) fail<ValueError>("multi_dot: needs at least two arrays, but got {}", arrays.size());
  if (arrays.size() == 2) return dot(arrays[0], arrays[1]);
  std::vector<Array> matrices(arrays.begin(), arrays.end());
  Dims added;
  if (arrays.front().ndim() == 1) {
    matrices.front() = arrays.front()(newaxis, whole);
    added.push_back(0);
  }
  if (arrays.back().ndim() == 1) {
    matrices.back() = arrays.back()(whole, newaxis);
    added.push_back(1);
  }
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    if (matrices[i].ndim() != 2) {
      fail<LinAlgError>("multi_dot: array {} must be a matrix, but has shape {}", i, arrays[i].shape());
    }
    if (i > 0 && matrices[i - 1].shape(1) != matrices[i].shape(0)) {
      fail<ValueError>("multi_dot: cannot multiply shapes {} and {}", arrays[i - 1].shape(), arrays[i].shape());
    }
  }
  return squeeze(Chain(std::move(matrices)).product(0, arrays.size() - 1), {.axis = added});
} catch (...) {
  rethrow_as("multi_dot");
}

Array outer(const Array& x1, const Array& x2) {
  if (x1.ndim() != 1 || x2.ndim() != 1) {
    fail<ValueError>("outer: needs two vectors, but got shapes {} and {}", x1.shape(), x2.shape());
  }
  return strida::outer(x1, x2);
}

Array diagonal(const Array& x, const DiagonalOptions& options) { return strida::diagonal(x, {options.offset, -2, -1}); }

Array trace(const Array& x, const TraceOptions& options) {
  return strida::trace(x, {options.offset, -2, -1, options.dtype});
}

}  // namespace strida::linalg
