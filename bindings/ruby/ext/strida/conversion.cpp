// The Ruby object that holds an Array, and the conversions of numbers, names and shapes.
#include "conversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <new>

#include "collection.hpp"

namespace strida::ruby {
namespace {

void free_array(void* array) {
  static_cast<Array*>(array)->~Array();
  ruby_xfree(array);
}

// An instance refers to no Ruby object and the library locks for itself, so Ractors may share one.
const rb_data_type_t array_type = [] {
  rb_data_type_t type{};
  type.wrap_struct_name = "Strida::NativeArray";
  type.function.dfree = free_array;
  type.function.dsize = [](const void* array) {
    return sizeof(Array) + static_cast<std::size_t>(static_cast<const Array*>(array)->nbytes());
  };
  type.flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE;
  return type;
}();

VALUE array_class = Qnil;
std::array<VALUE, all_dtypes.size()> dtype_symbols;

[[noreturn]] void fail_to_fit(const Scalar& number, std::string_view type) {
  const std::string text = is_floating(number.dtype()) ? std::to_string(number.to<double>())
                           : number.dtype() == uint64  ? std::to_string(number.to<std::uint64_t>())
                                                       : std::to_string(number.to<std::int64_t>());
  throw RubyError("RangeError", text + " is out of range for " + std::string(type));
}

double to_double(VALUE number) {
  double result = 0;
  protect([&] {
    result = rb_num2dbl(number);
    return Qnil;
  });
  return result;
}

Scalar from_bignum(VALUE number) {
  std::uint64_t magnitude = 0;
  const int sign = rb_integer_pack(number, &magnitude, 1, sizeof magnitude, 0,
                                   INTEGER_PACK_LSWORD_FIRST | INTEGER_PACK_NATIVE_BYTE_ORDER);
  if (sign == 1) return magnitude;
  if (sign == -1 && magnitude <= std::uint64_t{1} << 63) return static_cast<std::int64_t>(-magnitude);
  return Scalar::big_integer(to_double(number));
}

/// The whole part of a real number, as int64 or uint64.
Scalar whole_part(const Scalar& number, std::string_view type) {
  if (is_integer(number.dtype())) return number;
  const auto real = number.to<double>();
  if (number.is_big_integer() || !(real >= -0x1p63 && real < 0x1p64)) fail_to_fit(number, type);
  return real < 0 ? Scalar(static_cast<std::int64_t>(real)) : Scalar(static_cast<std::uint64_t>(real));
}

Scalar real_number(VALUE object) {
  const auto number = from_ruby<Scalar>(object);
  return is_complex(number.dtype()) ? Scalar(to_double(object)) : number;  // Ruby decides whether it converts
}

}  // namespace

VALUE lasting_symbol(std::string_view name) {
  const VALUE symbol = ID2SYM(rb_intern2(name.data(), static_cast<long>(name.size())));
  rb_gc_register_mark_object(symbol);
  return symbol;
}

VALUE define_array_class(VALUE strida_module) {
  array_class = rb_define_class_under(strida_module, "NativeArray", rb_cObject);
  rb_gc_register_mark_object(array_class);
  rb_undef_alloc_func(array_class);
  std::ranges::transform(all_dtypes, dtype_symbols.begin(),
                         [](DType dtype) { return lasting_symbol(to_string(dtype)); });
  return array_class;
}

Array* find_array(VALUE object) noexcept {
  const bool is_array = !RB_SPECIAL_CONST_P(object) && rb_typeddata_is_kind_of(object, &array_type) != 0;
  return is_array ? static_cast<Array*>(RTYPEDDATA_DATA(object)) : nullptr;
}

Scalar to_element(VALUE number, DType dtype) {
  if (dtype == bool_ && (number == Qtrue || !RTEST(number))) return Scalar::typed(number == Qtrue);
  if (dtype == bool_ || is_complex(dtype)) return from_ruby<Scalar>(number).astype(dtype);
  if (is_floating(dtype)) return (NIL_P(number) ? Scalar(std::nan("")) : real_number(number)).astype(dtype);

  // Numo takes whatever fits a C int or long, or a negative number for an unsigned one, and lets it wrap.
  const Scalar whole = whole_part(real_number(number), to_string(dtype));
  const bool is_wide = itemsize(dtype) == 8;
  if (whole.dtype() == uint64 && dtype != uint64) fail_to_fit(whole, to_string(dtype));
  const auto value = whole.to<std::int64_t>();
  const std::int64_t limit = std::int64_t{1} << (is_signed_integer(dtype) ? 31 : 32);
  if (!is_wide && (value < std::numeric_limits<std::int32_t>::min() || value >= limit)) {
    fail_to_fit(whole, to_string(dtype));
  }
  return whole.astype(dtype);
}

void fail_to_convert(VALUE object, const char* expected) {
  const auto name = from_ruby<std::string>(protect([&] { return rb_class_name(rb_obj_class(object)); }));
  throw RubyError("TypeError", std::string("expected ") + expected + ", but got " + name);
}

void load(VALUE object, int& result) {
  const auto wide = from_ruby<std::int64_t>(object);
  if (!std::in_range<int>(wide)) fail_to_fit(wide, "int32");
  result = static_cast<int>(wide);
}

void load(VALUE object, std::int64_t& result) {
  if (!RB_INTEGER_TYPE_P(object)) fail_to_convert(object, "an Integer");
  result = FIXNUM_P(object) ? FIX2LONG(object) : to_element(object, int64).to<std::int64_t>();
}

void load(VALUE object, std::uint64_t& result) {
  if (!RB_INTEGER_TYPE_P(object)) fail_to_convert(object, "an Integer");
  result = to_element(object, uint64).to<std::uint64_t>();
}

void load(VALUE object, double& result) { result = real_number(object).to<double>(); }

void load(VALUE object, std::string& result) {
  VALUE text = SYMBOL_P(object) ? rb_sym2str(object) : object;
  if (!RB_TYPE_P(text, T_STRING)) fail_to_convert(object, "a String");
  result.assign(RSTRING_PTR(text), static_cast<std::size_t>(RSTRING_LEN(text)));
  RB_GC_GUARD(text);
}

void load(VALUE object, Scalar& result) {
  if (FIXNUM_P(object)) {
    result = FIX2LONG(object);
  } else if (RB_FLOAT_TYPE_P(object)) {
    result = RFLOAT_VALUE(object);
  } else if (RB_TYPE_P(object, T_BIGNUM)) {
    result = from_bignum(object);
  } else if (RB_TYPE_P(object, T_COMPLEX)) {
    result = std::complex(from_ruby<double>(rb_complex_real(object)), from_ruby<double>(rb_complex_imag(object)));
  } else {
    result = to_double(object);
  }
}

void load(VALUE object, Array& result) {
  const Array* array = find_array(object);
  if (array == nullptr) fail_to_convert(object, "a Strida::NativeArray");
  result = *array;
}

void load(VALUE object, Value& result) {
  const Array* array = find_array(object);
  result = array != nullptr ? Value(*array) : Value(from_ruby<Scalar>(object));
}

void load(VALUE object, DType& result) {
  const auto* const found = std::ranges::find(dtype_symbols, object);
  if (found == dtype_symbols.end()) fail_to_convert(object, "the Symbol of a dtype");
  result = all_dtypes[static_cast<std::size_t>(found - dtype_symbols.begin())];
}

void load(VALUE object, Device& result) {
  result = from_ruby<std::string>(object);
  watch_memory_of(result);
}

void load(VALUE object, Dims& result) {
  if (!RB_TYPE_P(object, T_ARRAY)) return result.push_back(from_ruby<std::int64_t>(object));
  for (long i = 0; i < RARRAY_LEN(object); ++i) result.push_back(from_ruby<std::int64_t>(rb_ary_entry(object, i)));
}

void load(VALUE object, Axes& result) { result = from_ruby<std::optional<Dims>>(object); }

VALUE to_ruby(const std::string& text) { return rb_utf8_str_new(text.data(), static_cast<long>(text.size())); }

VALUE to_ruby(const Bytes& bytes) { return rb_str_new(bytes.text.data(), static_cast<long>(bytes.text.size())); }

VALUE to_ruby(const Scalar& number) {
  if (is_floating(number.dtype())) return to_ruby(number.to<double>());
  if (number.dtype() == uint64) return to_ruby(number.to<std::uint64_t>());
  if (!is_complex(number.dtype())) return to_ruby(number.to<std::int64_t>());
  const auto value = number.to<std::complex<double>>();
  return rb_complex_raw(to_ruby(value.real()), to_ruby(value.imag()));
}

VALUE to_ruby(const Array& array) {
  // Zeroed memory is an Array too, should the collector meet it first.
  const VALUE object = rb_data_typed_object_zalloc(array_class, sizeof(Array), &array_type);
  new (RTYPEDDATA_DATA(object)) Array(array);
  return rb_obj_freeze(object);
}

VALUE to_ruby(DType dtype) { return dtype_symbols[static_cast<std::size_t>(dtype)]; }

VALUE to_ruby(const Dims& dims) {
  const VALUE list = rb_ary_new_capa(static_cast<long>(dims.size()));
  for (const std::int64_t value : dims) rb_ary_push(list, to_ruby(value));
  return list;
}

}  // namespace strida::ruby
