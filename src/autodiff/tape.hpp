// The record of a function's run, from which a backward pass finds its gradients. Start reading here.
//
// A tape follows storages, not arrays. Each content that a storage has had is a *variable*: a write makes a new one.
// Views are not steps. A step notes the layout through which it read each variable, and its gradient goes back through
// that layout, so every shape operation and every alias is covered at once.
//
// Each `grad` has a tape of its own, and a step goes onto every recording tape that follows one of its inputs. So an
// inner backward pass is recorded by the outer tape like any other code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/tracing.hpp"
#include "ops/promotion.hpp"

namespace strida::autodiff {

using ops::is_exact;

/// Positions in `Tape::variables`, so older variables have smaller ones.
using VariableId = std::size_t;

struct Variable {
  /// Gapless and positive, over the whole storage.
  Layout layout;
  DType dtype = float64;
  Device device;
};

/// A variable as one array sees it.
struct Use {
  VariableId variable = 0;
  Layout layout;
  DType dtype = float64;
};

/// Empty for an array that the tape does not follow.
using Uses = std::vector<std::optional<Use>>;

/// An array's values at one time. `guard` is a pending copy, which the engine computes only if `original` is written.
/// If it was computed at once, the original is left empty.
struct Saved {
  Array original;
  Array guard;

  Array values() const { return tracing::is_unsettled_copy(guard, original) ? original : guard; }
};

/// What the tapes that recorded a step share.
struct Recipe {
  std::string_view name;
  std::vector<Saved> saved;
  tracing::Rule rule;
};

struct Entry {
  Uses inputs;
  /// For a write, the elements written.
  Uses results;
  bool writes = false;
  std::shared_ptr<const Recipe> recipe;
};

struct Tape {
  std::vector<Variable> variables;
  std::vector<Entry> entries;
  /// The newest variable of each storage that is followed, by its serial number.
  std::unordered_map<std::uint64_t, VariableId> current;
  Uses arguments;
  Uses outputs;
};

/// The gradient of each argument, given one for each output. If `consume`, entries are freed as they are passed.
std::vector<Array> run_backward(Tape& tape, std::span<const Array> cotangents, bool consume);

}  // namespace strida::autodiff
