// Turns the body of a primitive into a kernel that works one element at a time.
#pragma once

#include "cpu/kernels/elements.hpp"

namespace strida::cpu::scalar {

template <class Result, class Body, DType dtype, std::size_t... index>
void kernel(const Call& shared) {
  // A copy, which no store can change.
  const Call call = shared;
  const std::array<std::int64_t, sizeof...(index)> steps = {((call.repeated >> index) & 1U) != 0 ? 0 : 1 ...};
  for (std::int64_t row = 0; row < call.rows; ++row) {
    const std::array<const std::byte*, sizeof...(index)> args = {call.args[index].row(row)...};
    std::byte* output = call.output.row(row);
    for (std::int64_t i = 0; i < call.columns; ++i) {
      store(output, i, static_cast<Result>(Body{}(load_operand<dtype>(args[index], i * steps[index])...)));
    }
  }
}

/// Defines `primitive` by its body, for those of its dtypes that are of `kinds`.
template <Primitive primitive, unsigned kinds = info(primitive).kinds, class Body>
void define(KernelTable& table, Body /*body*/, int cost = 16) {
  for_each_computed_dtype<kinds>([&]<DType dtype>() {
    [&]<std::size_t... index>(std::index_sequence<index...>) {
      using Result = Stored<result_dtype(primitive, dtype)>;
      table.primitives[primitive][dtype] = {kernel<Result, Body, dtype, index...>, cost};
    }(std::make_index_sequence<info(primitive).arity>());
  });
}

}  // namespace strida::cpu::scalar
