// How the caller's elementwise and reduction kernels reach their arguments. Every struct that is part of a kernel's
// parameter consists of 8-byte words, which custom_arguments.cpp writes in this order.
#pragma once

#include "cuda/prelude/memory.cuh"

template <class T>
struct Number {
  i64 words[2];

  T get() const { return reinterpret<T>(words); }
};

// Dividing 32-bit numbers is several times quicker.
inline i64 take_last_axis(i64& position, i64 extent) {
  const i64 rest =
      (position | extent) >> 32 == 0 ? static_cast<u32>(position) / static_cast<u32>(extent) : position / extent;
  const i64 along = position - rest * extent;
  position = rest;
  return along;
}

// What the caller knows as `_ind`.
template <int Rank>
struct Indexer {
  static constexpr int ndim = Rank;

  i64 count;
  i64 extents[Rank > 0 ? Rank : 1];

  i64 size() const { return count; }
  const i64* shape() const { return extents; }
};

// The same, at one element.
template <int Rank>
struct IndexerAt : Indexer<Rank> {
  i64 index[Rank > 0 ? Rank : 1];

  IndexerAt(const Indexer<Rank>& whole, i64 position) : Indexer<Rank>(whole) {
#pragma unroll
    for (int axis = Rank - 1; axis > 0; --axis) index[axis] = take_last_axis(position, whole.extents[axis]);
    index[0] = position;
  }
  const i64* get() const { return index; }
};

// A `raw` array, which is indexed by a position in C order or by one for each axis.
template <class T, int Rank, bool Contiguous>
struct Raw : Indexer<Rank> {
  i64 byte_strides[Rank > 0 ? Rank : 1];
  T* first;

  const Raw& get() const { return *this; }
  T* data() const { return first; }
  const i64* strides() const { return byte_strides; }

  T& operator[](i64 position) const {
    if constexpr (Contiguous) {
      return first[position];
    } else {
      return (*this)[IndexerAt<Rank>(*this, position).get()];
    }
  }
  template <class Integer>
  T& operator[](const Integer* index) const {
    i64 bytes = 0;
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) bytes += index[axis] * byte_strides[axis];
    return *(T*)((char*)first + bytes);
  }
};

// A track is what moves with the loops: an array that is not raw, or a position that the caller's code mentions.
template <class I, int Tracks>
struct Offsets {
  I of[Tracks];
};

template <class I, int Rank, int Tracks>
struct Loops {
  i64 extents[Rank][3];
  i64 strides[Rank][Tracks];

  // The offsets `position` elements after `start`.
  Offsets<I, Tracks> advance(Offsets<I, Tracks> start, I position) const {
#pragma unroll
    for (int axis = Rank - 1; axis >= 0; --axis) {
      const i64* const extent = extents[axis];
      const I rest = axis > 0 ? quotient(position, extent[0], extent[1], extent[2]) : 0;
      const I along = position - rest * static_cast<I>(extent[0]);
#pragma unroll
      for (int track = 0; track < Tracks; ++track) start.of[track] += along * static_cast<I>(strides[axis][track]);
      position = rest;
    }
    return start;
  }
  const i64* inner_strides() const { return strides[Rank - 1]; }
};

// A repeated track is read, and stands still along the inner loop.
enum Use { read, repeated, written, counted };

template <Use Kind, class T, int Slot>
struct Track {
  // One element. An output is handed over in place, so that its address is in the array.
  template <class At>
  static decltype(auto) element(char* const* data, const At& at) {
    if constexpr (Kind == counted) {
      return static_cast<i64>(at.of[Slot]);
    } else if constexpr (Kind == written) {
      return reinterpret_cast<T*>(data[Slot])[at.of[Slot]];
    } else {
      return T(reinterpret_cast<const T*>(data[Slot])[at.of[Slot]]);
    }
  }

  // `Count` packs of `Width` neighbours, in registers. An output is loaded too, since the caller's code may read it
  // or leave it alone; where it does neither, the compiler drops the load.
  template <int Width, int Count>
  struct Packs {
    using Words = Chunk<sizeof(T) * (Kind == read || Kind == written ? Width : 1)>;

    T value[Count][Width];

    template <class At>
    Packs(char* const* data, const i64* inner_strides, const At* at) {
#pragma unroll
      for (int pack = 0; pack < Count; ++pack) {
        if constexpr (Width > 1 && (Kind == read || Kind == written)) {
          const Words words = *address(data, at[pack]);
          memcpy(value[pack], &words, sizeof(Words));
        } else {
          const T first = element(data, at[pack]);
#pragma unroll
          for (int k = 0; k < Width; ++k) {
            value[pack][k] = first;
            if constexpr (Kind == counted) value[pack][k] += k * inner_strides[Slot];
          }
        }
      }
    }

    template <class At>
    void store(char* const* data, const At* at) const {
      if constexpr (Kind == written) {
#pragma unroll
        for (int pack = 0; pack < Count; ++pack) {
          if constexpr (Width > 1) {
            *address(data, at[pack]) = reinterpret<Words>(value[pack]);
          } else {
            element(data, at[pack]) = value[pack][0];
          }
        }
      }
    }

    template <class At>
    static Words* address(char* const* data, const At& at) {
      return reinterpret_cast<Words*>(reinterpret_cast<T*>(data[Slot]) + at.of[Slot]);
    }
  };
};
