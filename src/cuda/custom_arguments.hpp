// What the caller's elementwise and reduction kernels share: their parameters, their source and their variants.
// kernels/custom_arguments.cuh is the other side of it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/function_ref.hpp"
#include "core/layout.hpp"
#include "core/merged_loops.hpp"
#include "cuda/modules.hpp"
#include "strida/scalar.hpp"

namespace strida::cuda {

struct CustomParameter {
  std::string name;
  /// Absent if it has a placeholder.
  std::optional<DType> dtype;
  char placeholder = 0;
  bool is_raw = false;
  bool is_output = false;
};

struct CustomDefinition {
  std::string name;
  /// The inputs come first.
  std::vector<CustomParameter> parameters;
  std::string preamble;
  std::vector<std::string> options;
};

/// There is one for each parameter, with the dtype that it asks for.
struct CustomArgument {
  DType dtype = float64;
  /// Null for a number.
  const Layout* layout = nullptr;
  const void* data = nullptr;
  Scalar number = {};
};

/// The type's name in the caller's code.
std::string_view custom_type_name(DType dtype);

/// Whether `word` stands in `text` by itself, and not as part of a longer name.
bool mentions(std::string_view text, std::string_view word);

/// What moves with a kernel's loops: an array that is not raw, or a position.
struct Track {
  enum class Use : std::uint8_t { Read, Written, Counted };

  Use use;
  std::string_view name;
  DType dtype;
  const void* data;
  /// Along each axis of the broadcast shape.
  Strides strides;

  static Track counter(std::string_view name, Strides strides) {
    return {Use::Counted, name, int64, nullptr, std::move(strides)};
  }
};

struct TrackLoops : MergedLoops {
  TrackLoops(const Shape& shape, const Dims& axes, std::span<const Track> tracks)
      : MergedLoops(shape, axes, tracks, &Track::strides) {}

  /// Whether a track can be moved `width` elements at a time along the inner loop. Any `outer` loops must agree.
  bool allows_packs(const Track& track, std::size_t slot, std::int64_t width, const TrackLoops* outer = nullptr) const;
};

/// Whether positions in `shape`, or the tracks' offsets, need 64 bits.
bool needs_wide_index(const Shape& shape, std::span<const Track> tracks);

/// One call of a kernel, as it is put together.
class CustomCall {
 public:
  CustomCall(const CustomDefinition& definition, std::span<const CustomArgument> arguments)
      : definition_(definition), arguments_(arguments) {}

  /// The declarations of every type that depends on the arguments. They tell the kernel's variants apart.
  std::string types;
  /// The kernel's parameter.
  std::vector<std::int64_t> words;

  /// Adds the arrays that are not raw, inputs or outputs, with the strides that `strides_of` gives.
  void add_tracks(bool outputs, FunctionRef<Strides(const Layout&)> strides_of, std::vector<Track>& tracks) const;

  // These write `types` and `words`.
  void put_track_type(const Track& track, std::size_t slot, bool is_repeated);
  void put_addresses(std::span<const Track> tracks);
  void put_loops(const TrackLoops& loops, bool wide_index);
  void put_indexer(const Shape& shape);
  /// The placeholders, and then the numbers and raw arrays, which end the parameter.
  void put_other_arguments();

  /// The whole source. `code` is all that the caller wrote outside the preamble, `members` stand between the plan and
  /// the other arguments in the parameter `_p`, and `body` is the kernel's.
  std::string source(std::string_view header, std::string_view code, std::string_view members,
                     std::string_view body) const;

 private:
  const CustomDefinition& definition_;
  std::span<const CustomArgument> arguments_;
};

/// A track as a parameter of a lambda.
std::string declaration_of(const Track& track);

/// How a kernel's source is compiled.
UserSource custom_source(const CustomDefinition& definition, std::string text);

/// The variants of one kernel that are loaded, on every GPU. Thread-safe.
class CustomVariants {
 public:
  const ModuleFunction& find(Context& context, const CustomDefinition& definition, const CustomCall& call,
                             FunctionRef<std::string()> source);

 private:
  struct Variant {
    std::shared_ptr<Module> module;
    const ModuleFunction* function;
  };

  std::mutex mutex_;
  std::unordered_map<int, std::unordered_map<std::string, Variant>> loaded_;
};

}  // namespace strida::cuda
