// The gradient of a convolution by its weight, in float32, as the product of the output with the patch matrix, which is
// gathered on the way. The sum is long and the result small, so blocks sum shares of it, and a second kernel adds those
// in a fixed order.
#pragma once

#include "cuda/kernels/weight_gradient_parameters.hpp"
#include "cuda/prelude/memory.cuh"

// A block takes a square of the weight: `Side` output channels by `Side` rows of the patch matrix.
template <int Side>
struct WeightGradient {
  using Parameters = strida::cuda::WeightGradientParameters;
  static constexpr int depth = strida::cuda::weight_gradient_depth;
  static constexpr int warps = strida::cuda::weight_gradient_threads / depth;
  static constexpr int loads = Side / warps;
  // Each half of the threads is a square, in which a thread has every eighth channel and row.
  static constexpr int across = 8;
  static constexpr int span = Side / across;
  // The padding puts neighbouring rows in different banks.
  using Slab = float[Side][depth + 4];

  // Where a row's tap lies in the window. Coordinates wrap around, so those before the image compare as beyond it.
  struct alignas(16) Tap {
    u32 z;
    u32 y;
    u32 x;
    u32 offset;
  };

  static Tap find_tap(const Parameters& p, u32 row) {
    const u32 x = row % p.width.window * p.width.dilation;
    row /= p.width.window;
    const u32 y = row % p.height.window * p.height.dilation;
    row /= p.height.window;
    const u32 z = row % p.depth.window * p.depth.dilation;
    return {z, y, x, ((row / p.depth.window * p.depth.image + z) * p.height.image + y) * p.width.image + x};
  }

  // Each lane has a position, so that a warp reads neighbours.
  static void fetch(const Parameters& p, const Tap* taps, u32 first_channel, u32 position, u32 end,
                    float (&outputs)[loads], float (&patches)[loads]) {
    const u32 line = position / p.width.output;
    const u32 plane = line / p.height.output;
    const u32 image = plane / p.depth.output;
    const u32 x = (position - line * p.width.output) * p.width.stride - p.width.padding;
    const u32 y = (line - plane * p.height.output) * p.height.stride - p.height.padding;
    const u32 z = (plane - image * p.depth.output) * p.depth.stride - p.depth.padding;
    const u32 corner = ((image * p.image_channels * p.depth.image + z) * p.height.image + y) * p.width.image + x;
    const u32 channel_size = p.depth.output * p.height.output * p.width.output;
    const u32 warp = threadIdx.x / depth;
    u32 in_output = position + (image * (p.output_channels - 1) + first_channel + warp) * channel_size;
    // Past the end of the share, everything reads as zero.
    const int channels = position < end ? p.output_channels - first_channel - warp : 0;
    const u32 planes = position < end ? p.depth.image : 0;
#pragma unroll
    for (int i = 0; i < loads; ++i, in_output += warps * channel_size) {
      const Tap tap = taps[warp + i * warps];
      const bool inside = (z + tap.z < planes) & (y + tap.y < p.height.image) & (x + tap.x < p.width.image);
      outputs[i] = i * warps < channels ? p.output[in_output] : 0.0f;
      patches[i] = inside ? p.image[corner + tap.offset] : 0.0f;
    }
  }

  static void run(const Parameters& p) {
    __shared__ __align__(16) Slab output_slabs[2];
    __shared__ __align__(16) Slab patch_slabs[2];
    __shared__ Tap taps[Side];
    const u32 rows = p.image_channels * p.depth.window * p.height.window * p.width.window;
    const u32 row_tiles = (rows + Side - 1) / Side;
    const u32 channel_tiles = (p.output_channels + Side - 1) / Side;
    const u32 first_row = blockIdx.x % row_tiles * Side;
    const u32 first_channel = blockIdx.x / row_tiles % channel_tiles * Side;
    const u32 share = blockIdx.x / row_tiles / channel_tiles;
    const u32 end = lesser(p.positions, (share + 1) * p.share);
    // Past the last row it is repeated, and its sums are dropped.
    if (threadIdx.x < Side) taps[threadIdx.x] = find_tap(p, lesser<u32>(first_row + threadIdx.x, rows - 1));
    __syncthreads();

    // Of four neighbouring threads two share a row and two a channel, which halves the cost of their wide reads.
    const int half = threadIdx.x / (across * across);
    const int own_row = threadIdx.x / 2 % across;
    const int own_channel = threadIdx.x / (2 * across) % (across / 2) * 2 + threadIdx.x % 2;
    const int lane = threadIdx.x % depth;
    float sums[span][span] = {};
    float next_outputs[loads];
    float next_patches[loads];
    fetch(p, taps, first_channel, share * p.share + lane, end, next_outputs, next_patches);
    int turn = 0;
#pragma unroll 1
    for (u32 start = share * p.share; start < end; start += depth, turn ^= 1) {
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        output_slabs[turn][threadIdx.x / depth + i * warps][lane] = next_outputs[i];
        patch_slabs[turn][threadIdx.x / depth + i * warps][lane] = next_patches[i];
      }
      __syncthreads();
      fetch(p, taps, first_channel, start + depth + lane, end, next_outputs, next_patches);
      // Unrolled, this loop would spill what is being fetched.
#pragma unroll 1
      for (int step = 0; step < depth / 2; step += 4) {
        const int k = half * (depth / 2) + step;
        Pack<float, 4> patches[span];
#pragma unroll
        for (int j = 0; j < span; ++j) load<16>(patches[j], &patch_slabs[turn][own_row + j * across][k], 4);
#pragma unroll
        for (int i = 0; i < span; ++i) {
          Pack<float, 4> outputs;
          load<16>(outputs, &output_slabs[turn][own_channel + i * across][k], 4);
#pragma unroll
          for (int term = 0; term < 4 * span; ++term) {
            float& sum = sums[i][term % span];
            sum = fma(outputs.get(term / span), patches[term % span].get(term / span), sum);
          }
        }
      }
    }

    float* const part = p.parts + i64{2 * share + half} * p.output_channels * rows;
#pragma unroll
    for (int i = 0; i < span * span; ++i) {
      const u32 channel = first_channel + own_channel + i / span * across;
      const u32 row = first_row + own_row + i % span * across;
      if (channel < p.output_channels && row < rows) part[channel * rows + row] = sums[i / span][i % span];
    }
  }
};

template <int Threads>
struct SumOfParts {
  using Parameters = strida::cuda::SumOfPartsParameters;

  static void run(const Parameters& p) {
    __shared__ float lane_sums[Threads];
    const int width = Threads / p.lanes;
    const i64 element = i64{blockIdx.x} * width + threadIdx.x % width;
    float sum = 0;
    if (element < p.size) {
#pragma unroll 8
      for (int part = threadIdx.x / width; part < p.count; part += p.lanes) sum += p.parts[part * p.size + element];
    }
    lane_sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= width || element >= p.size) return;
    for (int lane = 1; lane < p.lanes; ++lane) sum += lane_sums[lane * width + threadIdx.x];
    p.sums[element] = sum;
  }
};
