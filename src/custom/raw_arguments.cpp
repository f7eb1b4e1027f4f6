#include "custom/raw_arguments.hpp"

#include "core/fail.hpp"
#include "custom/binding.hpp"
#include "ops/promotion.hpp"
#include "program/primitive.hpp"

namespace strida::custom {
namespace {

/// Kernels do read bytes as wider numbers, numbers as their bits, and complex numbers as pairs.
bool may_read_as(DType stored, DType read) {
  if (itemsize(stored) == 1 || itemsize(read) == 1) return true;
  if (is_floating(read)) return real_dtype(stored) == read;
  return !is_integer(stored) || itemsize(stored) == itemsize(read);
}

}  // namespace

RawArguments::RawArguments(std::string_view name, std::size_t count,
                           const std::optional<std::vector<std::size_t>>& sizes,
                           const std::optional<std::vector<Declaration>>& declared)
    : name_(name),
      sizes_(sizes ? &*sizes : nullptr),
      declared_(declared && declared->size() == count ? &*declared : nullptr) {
  const std::size_t expected = sizes ? sizes->size() : declared ? declared->size() : count;
  if (count != expected) fail<TypeError>("{}: the kernel takes {} arguments, but got {}", name, expected, count);
  targets.reserve(count);
  slots_.reserve(count);
}

const Declaration& RawArguments::next_declaration() const {
  static const auto& unknown = *new Declaration;
  return declared_ != nullptr ? (*declared_)[slots_.size()] : unknown;
}

std::optional<std::size_t> RawArguments::next_size() const {
  return sizes_ != nullptr ? std::optional((*sizes_)[slots_.size()]) : std::nullopt;
}

std::string RawArguments::next_name() const {
  return declared_ != nullptr ? fmt::format("'{}'", next_declaration().text)
                              : fmt::format("parameter {}", slots_.size());
}

void RawArguments::check_size(std::size_t size, std::string_view what) const {
  if (next_size().value_or(size) == size) return;
  fail<TypeError>("{}: {} takes {} bytes, but got {}, which has {}", name_, next_name(), *next_size(), what, size);
}

void RawArguments::add(const Array& array) {
  const Declaration& declared = next_declaration();
  if (declared.dtype && !declared.is_pointer)
    fail<TypeError>("{}: {} takes a number, not an array", name_, next_name());
  check_size(sizeof(void*), "an array's address");
  if (declared.dtype && !may_read_as(array.dtype(), *declared.dtype)) {
    fail<TypeError>("{}: {} got an array of {}; convert it with astype, or pass a view as {}", name_, next_name(),
                    array.dtype(), *declared.dtype);
  }
  if (declared.is_pointer && !declared.is_const && !array.is_writable()) {
    fail<ValueError>("{}: {} got a read-only array; declare it const, or pass a copy", name_, next_name());
  }
  const bool is_input = declared.is_const || !array.is_writable();
  (is_input ? inputs : targets).push_back(array);
  slots_.push_back({is_input ? Slot::Kind::Input : Slot::Kind::Target});
}

void RawArguments::add(const Scalar& number) {
  const Declaration& declared = next_declaration();
  if (declared.is_pointer && !is_integer(number.dtype())) {
    fail<TypeError>("{}: {} takes an array or an address, but got a {} number", name_, next_name(), number.dtype());
  }
  std::optional<DType> dtype = declared.is_pointer ? std::nullopt : declared.dtype;
  if (!dtype && ops::is_weak_integer(number)) {
    // Only the size is known, so the value may fit with a sign or without.
    const bool is_negative = number.to<double>() < 0;
    const std::size_t size = next_size().value_or(8);
    dtype = size == 1   ? (is_negative ? int8 : uint8)
            : size == 2 ? (is_negative ? int16 : uint16)
            : size == 4 ? (is_negative ? int32 : uint32)
                        : (is_negative ? int64 : uint64);
  }
  const Scalar value = dtype ? converted_number(name_, number, *dtype, [&] { return next_name(); }) : number;
  check_size(itemsize(value.dtype()), to_string(value.dtype()));
  slots_.push_back({Slot::Kind::Number, value});
}

void RawArguments::add(std::span<const std::byte> bytes) {
  check_size(bytes.size(), "a value");
  slots_.push_back({.kind = Slot::Kind::Bytes, .bytes = bytes.data()});
}

std::vector<void*> RawArguments::addresses(std::span<const void* const> read, std::span<void* const> written) const {
  std::vector<void*> all;
  all.reserve(slots_.size());
  const void* const* next_read = read.data();
  void* const* next_written = written.data();
  for (const Slot& slot : slots_) {
    const void* bytes = slot.kind == Slot::Kind::Number ? slot.number.data() : slot.bytes;
    if (slot.kind == Slot::Kind::Input) bytes = next_read++;
    if (slot.kind == Slot::Kind::Target) bytes = next_written++;
    // The driver only reads them.
    all.push_back(const_cast<void*>(bytes));
  }
  return all;
}

}  // namespace strida::custom
