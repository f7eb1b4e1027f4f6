// Scans on the CPU. Each runs from its first element to its last, as NumPy's do, and threads share the independent
// ones, so the bits are the same at any thread count.
#include "cpu/scanning.hpp"

#include <algorithm>
#include <array>

#include "core/thread_pool.hpp"
#include "cpu/kernels/elements.hpp"
#include "cpu/routines.hpp"

namespace strida::cpu {
namespace {

/// Scans go piece by piece, so that converted elements are still in the cache when they are added.
constexpr std::int64_t piece_bytes = 16384;

/// `slabs` groups of `length` rows of `width` elements. Each column of each group is one scan. `to` may be `from`.
struct Piece {
  Rows from;
  Rows to;
  std::int64_t slabs;
  std::int64_t length;
  std::int64_t width;
  /// The row of totals that a single slab continues from, or null.
  const std::byte* before;
};

using PieceKernel = void (*)(Piece);

template <Running operation, class T>
void scan_column(Piece piece) {
  const std::byte* from = piece.from.data;
  std::byte* to = piece.to.data;
  for (std::int64_t slab = 0; slab < piece.slabs; ++slab) {
    T total = load<T>(from);
    if (piece.before != nullptr) total = rules::next_total<operation>(load<T>(piece.before), total);
    for (std::int64_t left = piece.length;;) {
      store(to, 0, total);
      from += piece.from.pitch;
      to += piece.to.pitch;
      if (--left == 0) break;
      total = rules::next_total<operation>(total, load<T>(from));
    }
  }
}

template <Running operation, class T>
void scan_piece(Piece piece) {
  if (piece.width == 1) return scan_column<operation, T>(piece);
  for (std::int64_t slab = 0; slab < piece.slabs; ++slab) {
    const std::byte* before = piece.before;
    for (std::int64_t row = slab * piece.length; row < (slab + 1) * piece.length; ++row) {
      const std::byte* from = piece.from.row(row);
      std::byte* to = piece.to.row(row);
      if (before == nullptr) {
        std::memmove(to, from, static_cast<std::size_t>(piece.width) * sizeof(T));
      } else {
        STRIDA_INDEPENDENT_ITERATIONS
        for (std::int64_t i = 0; i < piece.width; ++i) {
          store(to, i, rules::next_total<operation>(load<T>(before, i), load<T>(from, i)));
        }
      }
      before = to;
    }
  }
}

using ScanKernels = Lookup<Running, static_cast<std::size_t>(Running::Xor) + 1, ByDType<PieceKernel>>;

template <unsigned kinds, Running operation>
void define(ScanKernels& table) {
  for_each_computed_dtype<kinds>([&]<DType dtype>() {
    constexpr bool compares = operation == Running::Maximum || operation == Running::Minimum;
    table[operation][dtype] = scan_piece<operation, Stored<compares ? dtype : without_sign(dtype)>>;
  });
}

ScanKernels make_scan_kernels() {
  using namespace dtype_kinds;
  ScanKernels table;
  define<I | F | C, Running::Add>(table);
  define<I | F | C, Running::Multiply>(table);
  define<I | F | C, Running::Maximum>(table);
  define<I | F | C, Running::Minimum>(table);
  define<F | C, Running::Fmax>(table);
  define<F | C, Running::Fmin>(table);
  define<F, Running::LogAddExp>(table);
  define<B | I, Running::And>(table);
  define<B | I, Running::Or>(table);
  define<B | I, Running::Xor>(table);
  return table;
}

std::int64_t bytes_of(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

/// A running sum in float32 would stop growing at 2^24 times its terms.
DType dtype_of_totals(const Scan& scan) {
  if (scan.operation == Running::Add && (is_floating(scan.dtype) || is_complex(scan.dtype)))
    return promote_types(scan.dtype, float64);
  return is_half(scan.dtype) ? float32 : scan.dtype;
}

/// Cuts a scan into tasks: several whole slabs if they are small, and otherwise a strip of one slab's columns.
class Scanner {
 public:
  Scanner(const Scan& scan, int threads)
      : scan_(scan), totals_(dtype_of_totals(scan)), capacity_(piece_bytes / bytes_of(totals_)) {
    static const ScanKernels table = make_scan_kernels();
    kernel_ = table[scan.operation][totals_];
    // Strips under a kibibyte would have threads fetch each other's cache lines.
    const std::int64_t grain = capacity_ / 16;
    const std::int64_t share = ceil_div(scan.inner, ceil_div(threads, scan.outer));
    width_ = std::min({scan.inner, capacity_, ceil_div(share, grain) * grain});
    strips_ = ceil_div(scan.inner, width_);
    slabs_ = strips_ > 1 ? 1 : std::max<std::int64_t>(capacity_ / (scan.length * scan.inner), 1);
  }

  std::int64_t tasks() const { return ceil_div(scan_.outer, slabs_) * strips_; }

  void run(std::int64_t task) const {
    const std::int64_t slab = task / strips_ * slabs_;
    const std::int64_t column = task % strips_ * width_;
    const std::int64_t slabs = std::min(slabs_, scan_.outer - slab);
    const std::int64_t width = std::min(width_, scan_.inner - column);
    // For totals that are wider than the result. While one is filled, the other holds the row before.
    alignas(64) std::array<std::array<std::byte, piece_bytes>, 2> buffers;
    const std::byte* before = nullptr;
    for (std::int64_t row = 0, turn = 0; row < scan_.length; row += capacity_ / width, ++turn) {
      const std::int64_t length = std::min(capacity_ / width, scan_.length - row);
      const std::int64_t first = (slab * scan_.length + row) * scan_.inner + column;
      const Rows source = rows_at(scan_.source, scan_.source_dtype, first);
      const Rows result = rows_at(scan_.result, scan_.dtype, first);
      const bool rounds = totals_ != scan_.dtype;
      const Rows totals = rounds ? Rows{buffers[turn % 2].data(), width * bytes_of(totals_)} : result;
      // A cast makes every true byte 1.
      const bool converts = scan_.source_dtype != totals_ || totals_ == bool_;
      if (converts) convert(scan_.source_dtype, source, totals_, totals, slabs * length, width);
      kernel_({converts ? totals : source, totals, slabs, length, width, before});
      if (rounds) convert(totals_, totals, scan_.dtype, result, slabs * length, width);
      before = totals.row(length - 1);
    }
  }

 private:
  Rows rows_at(const void* data, DType dtype, std::int64_t element) const {
    return {bytes_at(data) + element * bytes_of(dtype), scan_.inner * bytes_of(dtype)};
  }

  void convert(DType from, Rows source, DType to, Rows result, std::int64_t rows, std::int64_t width) const {
    const bool gapless = strips_ == 1;
    convert_rows(from, source, to, result, gapless ? 1 : rows, gapless ? rows * width : width);
  }

  const Scan& scan_;
  DType totals_;
  std::int64_t capacity_;
  PieceKernel kernel_ = nullptr;
  std::int64_t width_ = 0;
  std::int64_t strips_ = 0;
  std::int64_t slabs_ = 0;
};

}  // namespace

void CpuScanning::scan(const Scan& scan) {
  const int threads = threads_for(scan.outer * scan.length * scan.inner);
  const Scanner scanner(scan, threads);
  // Neighbouring tasks stay on one thread, whose prefetcher then sees long runs.
  const std::int64_t batch = ceil_div(scanner.tasks(), std::int64_t{8} * threads);
  parallel_for(ceil_div(scanner.tasks(), batch), threads, [&](std::int64_t part, int /*thread*/) {
    const std::int64_t end = std::min((part + 1) * batch, scanner.tasks());
    for (std::int64_t task = part * batch; task < end; ++task) scanner.run(task);
  });
}

Scanning& make_scanning() { return *new CpuScanning; }

}  // namespace strida::cpu
