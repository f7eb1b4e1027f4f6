// The caller's reduction kernel, below the arrays: it is laid over threads, written out, compiled and launched.
#pragma once

#include "cuda/custom_arguments.hpp"

namespace strida::cuda {

struct ReductionCode {
  std::string map;
  std::string reduce;
  std::string post_map;
  std::string identity;
  /// Empty for the first output's.
  std::string type = {};
};

/// Thread-safe.
class CustomReduction {
 public:
  CustomReduction(CustomDefinition definition, ReductionCode code);

  const CustomDefinition& definition() const { return definition_; }
  bool has_identity() const { return !code_.identity.empty(); }

  struct Work {
    std::span<const CustomArgument> arguments;
    /// What the inputs that are not raw broadcast to. No kept axis is empty.
    const Shape& shape;
    /// An output that is not raw has the other axes, with or without these at length one.
    AxisMask reduced;
  };

  void launch(Context& context, const Work& work);
  /// What `launch` would compile.
  UserSource source(const Work& work) const;

 private:
  struct Plan;
  Plan plan(const Work& work) const;
  std::string text_of(const Plan& planned) const;

  CustomDefinition definition_;
  ReductionCode code_;
  /// Whether the code may use the output's position, and the position along the reduced axes.
  bool counts_outputs_;
  bool counts_reduced_;
  CustomVariants variants_;
};

}  // namespace strida::cuda
