// Convolution on the CPU, as matrix products with tiles of the patch matrix:
//
//   output = weight @ patches        patches = weight.T @ output        weight = output @ patches.T
//
// Each product runs on one thread. The tiles and the order of every sum follow from the shapes alone, so the number of
// threads never shows in a result.
#include "program/convolution.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "cpu/allocator.hpp"
#include "cpu/matrix_product.hpp"
#include "cpu/patches.hpp"
#include "cpu/routines.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

// A tile's patches and output should stay in the second-level cache, but BLAS packs the weight anew for each tile, and
// that needs enough columns to pay for it.
constexpr std::int64_t tile_bytes = 256 << 10;
constexpr std::int64_t max_tile_rows = 320;
constexpr std::int64_t min_tile_columns = 400;
constexpr std::int64_t max_tile_columns = 4096;
// With fewer tasks than this, the channels are split too, into blocks that still make efficient products.
constexpr std::int64_t enough_tasks = 16;
constexpr std::int64_t min_block_rows = 64;
// The weight's gradient is summed over the batch in parts, which take at most this much memory.
constexpr std::int64_t max_parts = 64;
constexpr std::int64_t max_parts_bytes = 16 << 20;
constexpr double parallel_products = 1 << 19;

/// A length cut into pieces of about one size.
class Pieces {
 public:
  Pieces() = default;
  Pieces(std::int64_t total, std::int64_t limit, std::int64_t multiple = 1)
      : total_(total), size_(std::min(total, ceil_div(ceil_div(total, ceil_div(total, limit)), multiple) * multiple)) {}

  std::int64_t size() const { return size_; }
  std::int64_t count() const { return ceil_div(total_, size_); }
  Range operator[](std::int64_t index) const { return {index * size_, std::min(size_, total_ - index * size_)}; }

 private:
  std::int64_t total_ = 1;
  std::int64_t size_ = 1;
};

template <class T>
struct Matrix {
  T* data;
  std::int64_t leading;
  bool transposed = false;

  Matrix transpose() const { return {data, leading, !transposed}; }
};

template <class T>
class Convolver {
 public:
  explicit Convolver(const Convolution& convolution)
      : shape_(convolution.shape),
        image_(convolution.array<T>(ConvolutionRole::Image)),
        weight_(convolution.array<T>(ConvolutionRole::Weight)),
        output_(convolution.array<T>(ConvolutionRole::Output)),
        taps_(shape_.volume(&ConvolutionAxis::window)),
        rows_(shape_.image_channels * taps_),
        positions_(shape_.volume(&ConvolutionAxis::output)),
        channel_size_(shape_.volume(&ConvolutionAxis::image)),
        is_pointwise_(shape_.is_pointwise()),
        row_pieces_(rows_, max_tile_rows) {
    if (const std::int64_t limit = std::numeric_limits<std::int32_t>::max();
        std::max({rows_, positions_, shape_.output_channels}) > limit) {
      fail<ValueError>("conv: {} channels of {} sums of {} terms are beyond BLAS, whose limit for each is {}",
                       shape_.output_channels, positions_, rows_, limit);
    }
    const std::int64_t columns = std::clamp(tile_bytes / element_bytes / (row_pieces_.size() + shape_.output_channels),
                                            min_tile_columns, max_tile_columns);
    position_pieces_ = Pieces(positions_, columns, 16);
    image_pieces_ = Pieces(shape_.batch, std::max<std::int64_t>(columns / positions_, 1));
  }

  void compute_output() const {
    const std::int64_t tiles = tile_count() * shape_.groups;
    const Pieces blocks(shape_.output_channels,
                        std::max(2 * min_block_rows, ceil_div(shape_.output_channels, ceil_div(enough_tasks, tiles))));
    share(tiles * blocks.count(), [&](std::int64_t task, Worker& worker) {
      const Range block = blocks[task % blocks.count()];
      const std::int64_t group = task / blocks.count() % shape_.groups;
      const PatchTile tile = tile_at(task / blocks.count() / shape_.groups);
      const Range channels = {group * shape_.output_channels + block.first, block.count};
      const Matrix<T> sums = output_tile(tile, channels, worker);
      for (std::int64_t piece = 0; piece < row_pieces_.count(); ++piece) {
        const Range rows = row_pieces_[piece];
        multiply({weight_ + channels.first * rows_ + rows.first, rows_}, unfolded(tile, group, rows, worker), sums,
                 {channels.count, rows.count, tile.columns()}, piece > 0);
      }
      for_each_staged(tile, channels, worker, [&](T* output, T* staged) { std::copy_n(staged, positions_, output); });
    });
  }

  /// Windows overlap, so a task has whole channels of whole images to itself.
  void compute_image() const {
    const std::int64_t sets = image_pieces_.count() * shape_.groups;
    const std::int64_t block_rows = std::clamp(rows_ / ceil_div(enough_tasks, sets), min_block_rows, max_tile_rows);
    const Pieces blocks(shape_.image_channels, std::max<std::int64_t>(block_rows / taps_, 1));
    share(sets * blocks.count(), [&](std::int64_t task, Worker& worker) {
      const Range block = blocks[task % blocks.count()];
      const std::int64_t group = task / blocks.count() % shape_.groups;
      const Range images = image_pieces_[task / blocks.count() / shape_.groups];
      const bool in_place = is_own_patches(images);
      for (std::int64_t image = images.first; image < images.end() && !in_place; ++image) {
        std::fill_n(channel_at(image, group, block.first), block.count * channel_size_, T{0});
      }
      const Pieces row_pieces(block.count * taps_, max_tile_rows);
      T* const weight = weight_ + group * shape_.output_channels * rows_;
      for (std::int64_t part = 0; part < position_pieces_.count(); ++part) {
        const PatchTile tile = {images, position_pieces_[part]};
        const Matrix<T> output = gathered_output(tile, group, worker);
        for (std::int64_t piece = 0; piece < row_pieces.count(); ++piece) {
          const Range rows = {block.first * taps_ + row_pieces[piece].first, row_pieces[piece].count};
          multiply({weight + rows.first, rows_, true}, output, patch_tile(tile, group, rows, worker),
                   {rows.count, shape_.output_channels, tile.columns()}, false);
          if (!in_place) worker.copier.fold(channel_at(0, group, 0), tile, rows, worker.patches);
        }
      }
    });
  }

  void compute_weight() const {
    const std::int64_t size = shape_.groups * shape_.output_channels * rows_;
    const std::int64_t blocks = shape_.groups * row_pieces_.count();
    const std::int64_t wanted = std::min(ceil_div(max_parts, blocks), 1 + max_parts_bytes / element_bytes / size);
    const Pieces parts(tile_count(), ceil_div(tile_count(), wanted));
    const Scratch later_parts((parts.count() - 1) * size * element_bytes);
    const auto sums_of = [&](std::int64_t part) {
      return part == 0 ? weight_ : later_parts.data<T>() + (part - 1) * size;
    };
    share(parts.count() * blocks, [&](std::int64_t task, Worker& worker) {
      const Range rows = row_pieces_[task % row_pieces_.count()];
      const std::int64_t group = task % blocks / row_pieces_.count();
      const Range tiles = parts[task / blocks];
      const Matrix<T> sums = {sums_of(task / blocks) + group * shape_.output_channels * rows_ + rows.first, rows_};
      for (std::int64_t index = tiles.first; index < tiles.end(); ++index) {
        const PatchTile tile = tile_at(index);
        multiply(gathered_output(tile, group, worker), unfolded(tile, group, rows, worker).transpose(), sums,
                 {shape_.output_channels, tile.columns(), rows.count}, index > tiles.first);
      }
    });
    const Pieces stretches(size, max_tile_columns);
    parallel_for(parts.count() > 1 ? stretches.count() : 0, threads(), [&](std::int64_t task, int /*thread*/) {
      const Range stretch = stretches[task];
      for (std::int64_t part = 1; part < parts.count(); ++part) {
        const T* const sums = sums_of(part);
        for (std::int64_t i = stretch.first; i < stretch.end(); ++i) weight_[i] += sums[i];
      }
    });
  }

 private:
  static constexpr std::int64_t element_bytes = sizeof(T);

  struct alignas(Allocator::alignment) Worker {
    PatchCopier<T> copier;
    T* patches;
    /// The output of a tile of several images, which is no matrix where it lies.
    T* staged;
  };

  struct Lengths {
    std::int64_t rows;
    std::int64_t inner;
    std::int64_t columns;
  };

  int threads() const {
    const auto sums = static_cast<double>(shape_.batch * shape_.groups * shape_.output_channels * positions_);
    return sums * static_cast<double>(rows_) < parallel_products ? 1 : num_threads();
  }

  void share(std::int64_t tasks, FunctionRef<void(std::int64_t, Worker&)> run) const {
    constexpr std::int64_t page = 4096 / element_bytes;
    const int count = static_cast<int>(std::min<std::int64_t>(threads(), tasks));
    const std::int64_t columns = image_pieces_.size() * position_pieces_.size();
    const std::int64_t patches = ceil_div(std::min(rows_, max_tile_rows) * columns, page) * page;
    const std::int64_t staged = image_pieces_.size() > 1 ? ceil_div(shape_.output_channels * columns, page) * page : 0;
    const Scratch scratch(count * (patches + staged) * element_bytes);
    std::vector<Worker> workers;
    workers.reserve(count);
    for (int thread = 0; thread < count; ++thread) {
      T* const own = scratch.data<T>() + thread * (patches + staged);
      workers.push_back({PatchCopier<T>(shape_, position_pieces_.size()), own, own + patches});
    }
    prepare_blas(1, count);
    parallel_for(tasks, count, [&](std::int64_t task, int thread) { run(task, workers[thread]); });
  }

  void multiply(Matrix<T> left, Matrix<T> right, Matrix<T> result, Lengths lengths, bool adds) const {
    if (lengths.inner == 1 && !adds && !right.transposed) {
      // Depthwise windows have these, for which BLAS spends most of its time packing.
      for (std::int64_t row = 0; row < lengths.rows; ++row) {
        const T factor = left.data[left.transposed ? row : row * left.leading];
        std::transform(right.data, right.data + lengths.columns, result.data + row * result.leading,
                       [factor](T element) { return factor * element; });
      }
      return;
    }
    MatrixProduct product;
    product.dtype = shape_.dtype;
    product.rows = lengths.rows;
    product.inner = lengths.inner;
    product.columns = lengths.columns;
    product.left = {left.data, left.transposed, left.leading, {}};
    product.right = {right.data, right.transposed, right.leading, {}};
    product.result = result.data;
    product.result_padding = result.leading - lengths.columns;
    product.beta = adds ? 1 : 0;
    multiply_in_task(product);
  }

  std::int64_t tile_count() const { return image_pieces_.count() * position_pieces_.count(); }

  PatchTile tile_at(std::int64_t index) const {
    return {image_pieces_[index / position_pieces_.count()], position_pieces_[index % position_pieces_.count()]};
  }

  T* channel_at(std::int64_t image, std::int64_t group, std::int64_t channel) const {
    return image_ + ((image * shape_.groups + group) * shape_.image_channels + channel) * channel_size_;
  }

  T* output_at(std::int64_t image, std::int64_t channel) const {
    return output_ + (image * shape_.groups * shape_.output_channels + channel) * positions_;
  }

  bool is_own_patches(Range images) const { return is_pointwise_ && images.count == 1; }

  Matrix<T> patch_tile(const PatchTile& tile, std::int64_t group, Range rows, const Worker& worker) const {
    if (!is_own_patches(tile.images)) return {worker.patches, tile.columns()};
    return {channel_at(tile.images.first, group, rows.first) + tile.positions.first, positions_};
  }

  Matrix<T> unfolded(const PatchTile& tile, std::int64_t group, Range rows, Worker& worker) const {
    if (!is_own_patches(tile.images)) worker.copier.unfold(channel_at(0, group, 0), tile, rows, worker.patches);
    return patch_tile(tile, group, rows, worker);
  }

  Matrix<T> output_tile(const PatchTile& tile, Range channels, const Worker& worker) const {
    if (tile.images.count > 1) return {worker.staged, tile.columns()};
    return {output_at(tile.images.first, channels.first) + tile.positions.first, positions_};
  }

  /// Visits each channel of each image of a tile that is staged, with both its places.
  template <class Visit>
  void for_each_staged(const PatchTile& tile, Range channels, const Worker& worker, Visit visit) const {
    if (tile.images.count == 1) return;
    for (std::int64_t image = 0; image < tile.images.count; ++image) {
      for (std::int64_t channel = 0; channel < channels.count; ++channel) {
        visit(output_at(tile.images.first + image, channels.first + channel),
              worker.staged + channel * tile.columns() + image * positions_);
      }
    }
  }

  Matrix<T> gathered_output(const PatchTile& tile, std::int64_t group, const Worker& worker) const {
    const Range channels = {group * shape_.output_channels, shape_.output_channels};
    for_each_staged(tile, channels, worker, [&](T* output, T* staged) { std::copy_n(output, positions_, staged); });
    return output_tile(tile, channels, worker);
  }

  const ConvolutionShape& shape_;
  T* image_;
  T* weight_;
  T* output_;
  std::int64_t taps_;
  /// Of one group's patch matrix.
  std::int64_t rows_;
  std::int64_t positions_;
  std::int64_t channel_size_;
  bool is_pointwise_;
  Pieces row_pieces_;
  /// A tile is part of one image, or all of several.
  Pieces position_pieces_;
  Pieces image_pieces_;
};

template <class T>
void convolve_as(const Convolution& convolution) {
  const Convolver<T> convolver(convolution);
  switch (convolution.computed) {
    case ConvolutionRole::Image:
      return convolver.compute_image();
    case ConvolutionRole::Weight:
      return convolver.compute_weight();
    case ConvolutionRole::Output:
      return convolver.compute_output();
  }
}

class CpuConvolutions final : public Convolutions {
 public:
  void convolve(const Convolution& convolution) override {
    convolution.shape.dtype == float32 ? convolve_as<float>(convolution) : convolve_as<double>(convolution);
  }
  bool takes_channels_last(DType /*dtype*/) const override { return false; }
  bool computes_image_by_columns(const ConvolutionShape& /*shape*/) const override { return false; }
  std::int64_t padded_channels(const ConvolutionShape& /*shape*/, ConvolutionRole /*computed*/) const override {
    return 0;
  }
};

}  // namespace

Convolutions& make_convolutions() { return *new CpuConvolutions; }

}  // namespace strida::cpu
