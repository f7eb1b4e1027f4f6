// The executor's table, and the words in which its rows are written.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "strida/executor.hpp"
#include "strida/ufunc.hpp"

namespace strida::executor {

class Call;

/// How an operation is computed.
struct Body {
  Array (*one_result)(const Call&) = nullptr;
  std::vector<Array> (*several_results)(const Call&) = nullptr;
  // For bodies that many rows share.
  const Ufunc* ufunc = nullptr;
  Array (*map)(const Array& x, const Call&) = nullptr;
};

/// What the rows of a family have in common.
struct Form {
  std::string_view family;
  AxesUse axes = AxesUse::None;
  bool is_variadic = false;
};

namespace forms {
/// Its rows take axes if they have several inputs.
inline constexpr Form elementwise = {"elementwise", AxesUse::Broadcast};
inline constexpr Form reduction = {"reduction", AxesUse::Set};
inline constexpr Form index_reduction = {"index_reduction", AxesUse::Set};
inline constexpr Form statistic = {"statistic", AxesUse::Set};
inline constexpr Form pair_reduction = {"pair_reduction", AxesUse::Set};
/// Its rows take a generator.
inline constexpr Form random = {"random"};
inline constexpr Form creation = {"creation"};
inline constexpr Form other = {"other"};
inline constexpr Form along_axes = {"other", AxesUse::Set};
inline constexpr Form along_axis = {"other", AxesUse::One};
}  // namespace forms

using Parameters = std::initializer_list<Parameter>;

class Table {
 public:
  /// The finished table.
  static const Table& get();

  std::span<const Operation> operations() const { return operations_; }
  /// Throws ValueError for a description that is not one of `operations()`.
  const Body& body_of(const Operation& operation) const;

  /// The reference lasts until the next row is added.
  Body& add(const Form& form, std::string_view name, std::string_view doc, std::span<const Parameter> inputs,
            Parameters parameters, Array (*body)(const Call&));
  Body& add(const Form& form, std::string_view name, std::string_view doc, Parameters inputs, Parameters parameters,
            Array (*body)(const Call&));
  void add(const Form& form, std::string_view name, std::string_view doc, Parameters inputs, Parameters parameters,
           int result_count, std::vector<Array> (*body)(const Call&));

 private:
  Table();

  // Of one length.
  std::vector<Operation> operations_;
  std::vector<Body> bodies_;
};

void add_maps(Table& table);
void add_compositions(Table& table);
void add_conditions(Table& table);
void add_reductions(Table& table);
void add_draws(Table& table);
void add_others(Table& table);

Parameter required(std::string_view name, Accepts accepts = Accepts::Array);
Parameter optional(std::string_view name, Accepts accepts);
Parameter optional(std::string_view name, Accepts accepts, const Scalar& default_value);
/// A word whose default is the one at `position`, or that is required if there is none.
Parameter word(std::string_view name, std::string_view words, std::optional<int> position = 0);

inline Parameter operand(std::string_view name) { return required(name, Accepts::Operand); }
inline Parameter flag(std::string_view name, bool value = false) { return optional(name, Accepts::Bool, value); }
inline Parameter real_number(std::string_view name, double value) { return optional(name, Accepts::Real, value); }
inline Parameter keepdims() { return flag("keepdims"); }
inline Parameter dtype_parameter() { return optional("dtype", Accepts::DType); }

/// A parameter's words, one by one.
std::vector<std::string_view> words_of(const Parameter& parameter);

}  // namespace strida::executor
