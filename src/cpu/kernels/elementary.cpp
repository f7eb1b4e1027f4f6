// The elementary functions of real numbers, from glibc's vector library where it has them and otherwise from libm.
#include "cpu/kernels/elements.hpp"

#include <dlfcn.h>

#include <numbers>
#include <string>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/elementary.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

// The vector function that goes with libm's `name` on this target, or null.
template <class T>
void* find_vector_function(std::string_view name, int arity) {
#ifdef __x86_64__
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  // As the x86-64 vector function ABI spells it, such as _ZGVdN8v_expf.
  std::string symbol = vector_bytes == 64 ? "_ZGVeN" : vector_bytes == 32 ? "_ZGVdN" : "_ZGVbN";
  symbol.append(std::to_string(vector_bytes / sizeof(T))).append(arity, 'v').append("_").append(name);
  if (std::is_same_v<T, float>) symbol.append("f");
  return dlsym(library, symbol.c_str());
#else
  std::ignore = name;
  std::ignore = arity;
  return nullptr;
#endif
}

// The library leaves its vector path for a lane with a special result, and is then ten times slower. A guard keeps
// such lanes from it where they are common: masked scores, zero probabilities and missing values.
struct NanGuard {
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function function, V x) {
    const auto ordinary = x == x;  // NOLINT(misc-redundant-expression): only NaN differs from itself
    const V y = function(ordinary ? x : splat<V>(T{0.5}));
    return ordinary ? y : x;
  }

  // With two arguments, NaN does not always give NaN.
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function function, V a, V b) {
    return function(a, b);
  }
};

struct ExpGuard {
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function function, V x) {
    constexpr T underflow = sizeof(T) == 4 ? -104 : -746;
    const auto ordinary = x > underflow;
    const V y = function(ordinary ? x : V{});
    return ordinary ? y : (x <= underflow ? V{} : x);
  }
};

struct LogGuard {
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function function, V x) {
    using Limits = std::numeric_limits<T>;
    const auto ordinary = x > 0;
    const V y = function(ordinary ? x : V{} + 1);
    return ordinary ? y : (x == 0 ? V{} - Limits::infinity() : V{} + Limits::quiet_NaN());
  }
};

struct ErfcGuard {
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function function, V x) {
    constexpr T underflow = sizeof(T) == 4 ? 10.1 : 27.3;
    const auto ordinary = x < underflow;
    const V y = function(ordinary ? x : V{});
    return ordinary ? y : (x >= underflow ? V{} : x);
  }
};

// The normal distribution function, `erfc(-x / sqrt(2)) / 2`. `V` is a vector or one element.
struct NormalFromErfc {
  template <class T, class Function, class V>
  static HWY_INLINE V apply(Function erfc, V x) {
    // In the tail erfc magnifies its argument's rounding by `2 t^2`. Products of half-length numbers are exact, and so
    // give that rounding, and a first-order correction removes it.
    constexpr long double factor = -std::numbers::sqrt2_v<long double> / 2;
    constexpr T factor_high = static_cast<int>(factor * 4096) / T{4096};
    constexpr auto factor_low = static_cast<T>(factor - factor_high);
    constexpr T splitter = 8193;
    const V t = x * static_cast<T>(factor);
    const V high = x * splitter - (x * splitter - x);
    const V rounding = (high * factor_high - t) + ((x - high) * factor_high + x * factor_low);
    const V half = ErfcGuard::apply<T>(erfc, t) * T{0.5};
    return ((t > 0) & (t < 28)) ? half - half * (2 * t * rounding) : half;
  }
};

template <Primitive primitive, class T, class Guard>
struct LibraryRoutine {
  using V = Vector<T>;
  using Function = std::conditional_t<info(primitive).arity == 1, V (*)(V), V (*)(V, V)>;

  static inline Function function = nullptr;

  template <class... Vectors>
  static HWY_INLINE V apply(Vectors... x) {
    return Guard::template apply<T>(function, x...);
  }
};

// The `count` elements from `column` on. Lanes beyond them repeat the first, so they take no slower path than it.
template <class T>
HWY_INLINE Vector<T> read_lanes(const std::byte* row, bool repeated, std::int64_t column, std::int64_t count) {
  constexpr std::int64_t lanes = vector_bytes / sizeof(T);
  if (repeated) return splat<Vector<T>>(load<T>(row));
  if (count == lanes) return load_vector<Vector<T>>(row + column * size_of<T>);
  Vector<T> vector{};
  for (std::int64_t lane = 0; lane < lanes; ++lane) vector[lane] = load<T>(row, column + (lane < count ? lane : 0));
  return vector;
}

template <class Routine, class T, int arity>
HWY_INLINE Vector<T> compute_lanes(const Call& call, std::int64_t row, std::int64_t column, std::int64_t count) {
  if constexpr (arity == 1) {
    return Routine::apply(read_lanes<T>(call.args[0].row(row), false, column, count));
  } else {
    return Routine::apply(read_lanes<T>(call.args[0].row(row), (call.repeated & 1U) != 0, column, count),
                          read_lanes<T>(call.args[1].row(row), (call.repeated & 2U) != 0, column, count));
  }
}

// A row's tail goes through the same routine as its body, so an element's bits do not depend on where it is.
template <class Routine, class T, int arity>
void vector_kernel(const Call& shared) {
  constexpr std::int64_t lanes = vector_bytes / sizeof(T);
  const Call call = shared;
  for (std::int64_t row = 0; row < call.rows; ++row) {
    std::byte* output = call.output.row(row);
    std::int64_t i = 0;
    for (; i + lanes <= call.columns; i += lanes) {
      store_vector(output + i * size_of<T>, 0, compute_lanes<Routine, T, arity>(call, row, i, lanes));
    }
    if (i == call.columns) continue;
    const Vector<T> tail = compute_lanes<Routine, T, arity>(call, row, i, call.columns - i);
    std::memcpy(output + i * size_of<T>, &tail, (call.columns - i) * sizeof(T));
  }
}

/// Defines `primitive` for real numbers, by what `Guard` makes of libm's function `name`.
template <Primitive primitive, class Guard = NanGuard, class Body>
void define_function(KernelTable& table, Body scalar_body, std::string_view name = info(primitive).name) {
  constexpr int scalar_cost = 64;
  constexpr int vector_cost = 12;
  define<primitive, dtype_kinds::F>(table, scalar_body, scalar_cost);
  for_each_computed_dtype<dtype_kinds::F>([&]<DType dtype>() {
    using Routine = LibraryRoutine<primitive, Stored<dtype>, Guard>;
    void* found = find_vector_function<Stored<dtype>>(name, info(primitive).arity);
    if (found == nullptr) return;
    Routine::function = reinterpret_cast<typename Routine::Function>(found);
    table.primitives[primitive][dtype] = {vector_kernel<Routine, Stored<dtype>, info(primitive).arity>, vector_cost};
  });
}

void define_elementary(KernelTable& table) {
  using P = Primitive;
  define_function<P::Cbrt>(table, [](auto x) { return std::cbrt(x); });
  define_function<P::Exp, ExpGuard>(table, [](auto x) { return std::exp(x); });
  define_function<P::Exp2>(table, [](auto x) { return std::exp2(x); });
  define_function<P::Expm1>(table, [](auto x) { return std::expm1(x); });
  define_function<P::Log, LogGuard>(table, [](auto x) { return std::log(x); });
  define_function<P::Log2, LogGuard>(table, [](auto x) { return std::log2(x); });
  define_function<P::Log10, LogGuard>(table, [](auto x) { return std::log10(x); });
  define_function<P::Log1p>(table, [](auto x) { return std::log1p(x); });
  define_function<P::Sin>(table, [](auto x) { return std::sin(x); });
  define_function<P::Cos>(table, [](auto x) { return std::cos(x); });
  define_function<P::Tan>(table, [](auto x) { return std::tan(x); });
  define_function<P::Asin>(table, [](auto x) { return std::asin(x); });
  define_function<P::Acos>(table, [](auto x) { return std::acos(x); });
  define_function<P::Atan>(table, [](auto x) { return std::atan(x); });
  define_function<P::Sinh>(table, [](auto x) { return std::sinh(x); });
  define_function<P::Cosh>(table, [](auto x) { return std::cosh(x); });
  define_function<P::Tanh>(table, [](auto x) { return std::tanh(x); });
  define_function<P::Asinh>(table, [](auto x) { return std::asinh(x); });
  define_function<P::Acosh>(table, [](auto x) { return std::acosh(x); });
  define_function<P::Atanh>(table, [](auto x) { return std::atanh(x); });
  define_function<P::Pow>(table, [](auto a, auto b) { return std::pow(a, b); });
  define_function<P::Atan2>(table, [](auto a, auto b) { return std::atan2(a, b); });
  define_function<P::Hypot>(table, [](auto a, auto b) { return std::hypot(a, b); });
  define_function<P::Exp10>(table, [](double x) { return std::pow(10.0, x); });
  define_function<P::Erf>(table, [](auto x) { return std::erf(x); });
  define_function<P::Erfc, ErfcGuard>(table, [](auto x) { return std::erfc(x); });
  define_function<P::Ndtr, NormalFromErfc>(
      table, [](double x) { return NormalFromErfc::apply<double>([](double t) { return std::erfc(t); }, x); }, "erfc");

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  for_each_computed_dtype<dtype_kinds::F>([&]<DType dtype>() {
    using T = Stored<dtype>;
    table.primitives[P::Exp][dtype] = {vector_kernel<Exp<T>, T, 1>, 6};
    table.primitives[P::Tanh][dtype] = {vector_kernel<Tanh<T>, T, 1>, 8};
  });
#endif
}

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {

HWY_EXPORT(define_elementary);
void add_elementary(KernelTable& table) { HWY_DYNAMIC_DISPATCH(define_elementary)(table); }

}  // namespace strida::cpu
#endif
