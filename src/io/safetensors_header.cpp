// The header is parsed as a stream of events. A tree of it could take many times the memory of its text.
#include "io/safetensors_header.hpp"

#include <iterator>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/fail.hpp"
#include "io/fields.hpp"

namespace strida::io {
namespace {

using Json = nlohmann::json;

[[noreturn]] void refuse_as_json(std::string_view file, std::size_t position) {
  fail<ValueError>("load: the header of {} is malformed: it is not JSON at byte {}", file, position);
}

class Events final : public Json::json_sax_t {
 public:
  explicit Events(std::string_view file) : file_(file) {}

  SafetensorsHeader take() { return std::move(header_); }

  bool null() override { return place() == Place::Metadata || unwanted(); }
  bool boolean(bool /*value*/) override { return unwanted(); }
  bool number_integer(std::int64_t /*negative*/) override { return unwanted(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return unwanted(); }
  bool binary(Json::binary_t& /*value*/) override { return unwanted(); }

  bool number_unsigned(std::uint64_t value) override {
    if (place() != Place::Number || value > std::numeric_limits<std::int64_t>::max()) return unwanted();
    if (numbers_.size() == max_ndim) malformed(fmt::format("has more than {} numbers in '{}'", max_ndim, field_));
    numbers_.push_back(static_cast<std::int64_t>(value));
    return true;
  }

  bool string(std::string& text) override {
    if (place() == Place::MetadataValue) {
      header_.metadata[field_] = text;
    } else if (place() == Place::DType) {
      header_.tensors.back().dtype = text;
      see(1U);
    } else {
      return unwanted();
    }
    return true;
  }

  bool key(std::string& text) override {
    if (depth_ == 1) name_ = text;
    if (depth_ == 1 && !names_.insert(text).second) malformed("comes twice");
    if (depth_ == 2) field_ = text;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (place() == Place::Tensor) {
      header_.tensors.emplace_back().name = name_;
      seen_ = 0;
    } else if (place() != Place::Root && place() != Place::Metadata) {
      unwanted();
    }
    return descend();
  }

  bool end_object() override {
    --depth_;
    if (place() == Place::Tensor && seen_ != 7U) malformed("lacks 'dtype', 'shape' or 'data_offsets'");
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (place() != Place::List) unwanted();
    numbers_.clear();
    return descend();
  }

  bool end_array() override {
    --depth_;
    if (place() != Place::List) return true;
    TensorEntry& tensor = header_.tensors.back();
    if (field_ == "shape") {
      tensor.shape = numbers_;
      see(2U);
      return true;
    }
    if (numbers_.size() != 2) malformed("needs two 'data_offsets'");
    tensor.begin = numbers_[0];
    tensor.end = numbers_[1];
    see(4U);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    refuse_as_json(file_, position);
  }

 private:
  /// What the next value is.
  enum class Place : std::uint8_t { Root, Metadata, MetadataValue, Tensor, DType, List, Number, Unknown };

  Place place() const {
    if (depth_ == 0) return Place::Root;
    if (name_ == metadata_key) return depth_ == 1 ? Place::Metadata : Place::MetadataValue;
    if (depth_ == 1) return Place::Tensor;
    if (field_ == "shape" || field_ == "data_offsets") return depth_ == 2 ? Place::List : Place::Number;
    return field_ == "dtype" ? Place::DType : Place::Unknown;
  }

  [[noreturn]] void malformed(std::string_view how) const {
    fail<ValueError>("load: the header of {} is malformed: '{}' {}", file_, printable(name_), how);
  }

  // Fields that a later version of the format may add are passed over.
  bool unwanted() const {
    if (place() == Place::Unknown) return true;
    malformed(depth_ < 2 ? "is not an object" : fmt::format("has a wrong kind of value in '{}'", printable(field_)));
  }

  bool descend() {
    constexpr int deepest = 64;
    if (++depth_ > deepest) malformed("is nested too deeply");
    return true;
  }

  void see(unsigned field) {
    if ((seen_ & field) != 0) malformed(fmt::format("has '{}' twice", field_));
    seen_ |= field;
  }

  std::string_view file_;
  SafetensorsHeader header_;
  std::set<std::string> names_;
  int depth_ = 0;
  /// The latest keys at depths 1 and 2.
  std::string name_;
  std::string field_;
  Dims numbers_;
  /// A bit for each of the current tensor's three fields.
  unsigned seen_ = 0;
};

}  // namespace

SafetensorsHeader parse_safetensors_header(std::string_view text, std::string_view file) {
  // The parser would take a NUL for the end, and never see what follows it.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) refuse_as_json(file, nul + 1);
  Events events(file);
  Json::sax_parse(text.data(), text.data() + text.size(), &events);
  return events.take();
}

std::string format_safetensors_header(const SafetensorsHeader& header) {
  std::string text;
  if (!header.metadata.empty()) text = fmt::format(",\"{}\":{}", metadata_key, Json(header.metadata).dump());
  for (const TensorEntry& tensor : header.tensors) {
    std::string shape;
    for (const std::int64_t length : tensor.shape)
      shape.append(shape.empty() ? "" : ",").append(std::to_string(length));
    text += fmt::format(R"(,{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", Json(tensor.name).dump(),
                        tensor.dtype, shape, tensor.begin, tensor.end);
  }
  return fmt::format("{{{}}}", std::string_view(text).substr(text.empty() ? 0 : 1));
}

}  // namespace strida::io
