// Checks the arguments of a raw kernel against what is known of its parameters, and lays them out for the driver.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "custom/declarations.hpp"
#include "strida/array.hpp"

namespace strida::custom {

class RawArguments {
 public:
  /// `sizes` are from the driver and `declared` from the source. Throws unless there are `count` parameters.
  RawArguments(std::string_view name, std::size_t count, const std::optional<std::vector<std::size_t>>& sizes,
               const std::optional<std::vector<Declaration>>& declared);

  // Each takes the next argument.
  void add(const Array& array);
  void add(const Scalar& number);
  /// The bytes must outlive this.
  void add(std::span<const std::byte> bytes);

  /// The arrays that the kernel only reads, and those that it may write.
  std::vector<Array> inputs;
  std::vector<Array> targets;

  /// The address of each argument's bytes, given the first elements of `inputs` and `targets`.
  std::vector<void*> addresses(std::span<const void* const> read, std::span<void* const> written) const;

 private:
  struct Slot {
    enum class Kind : std::uint8_t { Input, Target, Number, Bytes };

    Kind kind;
    Scalar number = {};
    const void* bytes = nullptr;
  };

  const Declaration& next_declaration() const;
  std::optional<std::size_t> next_size() const;
  std::string next_name() const;
  void check_size(std::size_t size, std::string_view what) const;

  std::string_view name_;
  const std::vector<std::size_t>* sizes_;
  const std::vector<Declaration>* declared_;
  std::vector<Slot> slots_;
};

}  // namespace strida::custom
