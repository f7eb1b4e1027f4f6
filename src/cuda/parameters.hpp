// A generated kernel's one argument: its pointers, then 64-bit words. Nothing here is part of the kernel's key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cuda/schedule.hpp"

namespace strida::cuda {

/// Where each value lies, for the code that reads it and the code that writes it.
class ParameterLayout {
 public:
  ParameterLayout(const Program& program, const Schedule& schedule);

  /// Pointer `i` is stream `i`'s, or its origin for an Index. A split reduction's two come after them.
  std::size_t partials() const { return streams_; }
  std::size_t tickets() const { return streams_ + 1; }
  std::size_t pointer_count() const { return streams_ + 2; }

  // A divisor takes three words: see `quotient` in the prelude.
  static constexpr std::size_t outer_count = 0;
  static constexpr std::size_t inner_count = 1;
  static constexpr std::size_t chunk = 2;
  static constexpr std::size_t splits = 3;
  static constexpr std::size_t block_divisor = 4;
  static std::size_t extent(std::size_t axis) { return 7 + 4 * axis; }
  static std::size_t count_divisor(std::size_t axis) { return extent(axis) + 1; }
  std::size_t stride(std::size_t stream, std::size_t axis) const { return extent(rank_) + stream * rank_ + axis; }
  std::size_t constant(std::size_t slot) const { return stride(streams_, 0) + slot * constant_words_; }
  std::size_t shift(std::size_t input, std::size_t axis) const { return constant(constants_) + input * rank_ + axis; }
  std::size_t word_count() const { return shift(rolled_inputs_, 0); }

 private:
  std::size_t streams_;
  std::size_t rank_;
  std::size_t constants_;
  std::size_t constant_words_ = 1;
  /// One past the last input that is rolled.
  std::size_t rolled_inputs_ = 0;
};

/// Overwrites `buffer` with the argument.
void pack_parameters(const Program& program, const Schedule& schedule, void* partials, void* tickets,
                     std::vector<std::int64_t>& buffer);

/// Sets three words to what the prelude's `quotient` needs to divide by `divisor`: it, a multiplier and a shift.
void put_divisor(std::int64_t* words, std::int64_t divisor, bool wide_index);

}  // namespace strida::cuda
