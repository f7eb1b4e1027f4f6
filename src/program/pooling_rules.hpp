// Work on the windows of images, as both devices see it. NVRTC compiles this text too.
#pragma once

namespace strida::rules {

/// A window's taps are numbered in C order. Those in the padding take no part.
enum class WindowWork : unsigned char {
  /// From the image to the windows: the sum of the taps.
  Sum,
  /// The tap that `beats` the others, or minus infinity. Its number goes to `winners`, if that is not null.
  Max,
  /// The tap that `winners` names.
  Pick,
  /// From the windows to the image, where overlaps add in the order of the taps: one value goes to every tap.
  Spread,
  /// One value goes to the tap that `winners` names.
  Route,
  /// Each tap has a value of its own, in (planes, taps, windows).
  Fold,
};

constexpr bool writes_image(WindowWork work) { return work >= WindowWork::Spread; }

/// The first largest element wins, or the first NaN.
template <class T>
constexpr bool beats(T later, T best) {
  return !(later <= best) & (best == best);  // NOLINT(misc-redundant-expression)
}

/// Tap `k` of window `w` lies at `w * stride - padding + k * dilation`.
struct WindowAxis {
  long long length = 1;
  long long windows = 1;
  long long taps = 1;
  long long stride = 1;
  long long padding = 0;
  long long dilation = 1;
};

/// All arrays are in C order, and none is empty.
struct WindowCall {
  void* image = nullptr;
  void* windows = nullptr;
  /// As uint8 if `has_narrow_winners`, and otherwise as int32.
  void* winners = nullptr;
  /// Batch times channels.
  long long planes = 0;
  /// With fewer than three spatial axes, the first ones are left as they are here.
  WindowAxis axes[3];  // NOLINT(*-avoid-c-arrays)

  constexpr long long plane_size() const { return axes[0].length * axes[1].length * axes[2].length; }
  constexpr long long windows_in_plane() const { return axes[0].windows * axes[1].windows * axes[2].windows; }
  constexpr long long taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  constexpr bool has_narrow_winners() const { return taps() <= 256; }

  /// Whether 2 x 2 windows tile the images exactly, and the work is common enough to have loops for that case.
  constexpr bool halves(WindowWork work) const {
    if (work == WindowWork::Pick || work == WindowWork::Fold) return false;
    bool result = axes[0].taps == 1 && axes[0].length == axes[0].windows && axes[0].padding == 0;
    for (int axis = 1; axis < 3; ++axis) {
      const WindowAxis& along = axes[axis];
      result = result && along.taps == 2 && along.stride == 2 && along.padding == 0 && along.dilation == 1 &&
               along.length == 2 * along.windows;
    }
    return result;
  }
};

}  // namespace strida::rules
