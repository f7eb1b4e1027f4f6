// The caller's elementwise kernel, below the arrays: it is laid over threads, written out, compiled and launched.
#pragma once

#include "cuda/custom_arguments.hpp"

namespace strida::cuda {

struct MapCode {
  std::string operation;
  std::string loop_prep = {};
  std::string after_loop = {};
  bool reduce_dims = true;
};

/// Thread-safe.
class CustomMap {
 public:
  CustomMap(CustomDefinition definition, MapCode code);

  const CustomDefinition& definition() const { return definition_; }

  struct Work {
    std::span<const CustomArgument> arguments;
    /// What the arrays that are not raw broadcast to. It is not empty.
    const Shape& shape;
    std::optional<std::int64_t> block_size = std::nullopt;
  };

  void launch(Context& context, const Work& work);
  /// What `launch` would compile on a GPU with this many multiprocessors.
  UserSource source(const Work& work, int multiprocessors) const;

 private:
  struct Plan;
  Plan plan(const Work& work, int multiprocessors) const;
  std::string text_of(const Plan& planned) const;

  CustomDefinition definition_;
  MapCode code_;
  /// Whether the code may use the element's position.
  bool counts_;
  /// Whether it may depend on which thread has which element, or on an output's address.
  bool needs_plain_threads_;
  CustomVariants variants_;
};

}  // namespace strida::cuda
