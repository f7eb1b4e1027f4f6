// Running totals, selection and counting, on the CPU. The methods are in scanning.cpp, selection.cpp and tally.cpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/kernels.hpp"
#include "program/scanning.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {

class CpuScanning final : public Scanning {
 public:
  void scan(const Scan& scan) override;
  std::int64_t mark(const void* mask, const Marks& marks) override;
  void select(const Marks& marks, const void* source, std::size_t element_bytes, void* result) override;
  void tally(const Tally& tally) override;

 private:
  /// One, unless there are enough elements to repay waking another.
  static int threads_for(std::int64_t elements) { return elements < (1 << 17) ? 1 : num_threads(); }
};

/// Converts `rows` runs of `columns` elements.
inline void convert_rows(DType from, Rows source, DType to, Rows result, std::int64_t rows, std::int64_t columns) {
  kernels().casts[from][to].kernel(
      {.args = {source}, .output = result, .rows = rows, .columns = columns, .repeated = 0});
}

/// `Rows` serves for what is only read too.
inline std::byte* bytes_at(const void* data) { return static_cast<std::byte*>(const_cast<void*>(data)); }

}  // namespace strida::cpu
