// Which tapes are recording, and how steps get onto them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "autodiff/tape.hpp"

namespace strida::autodiff {

/// While it lives, operations on any thread that depend on `arguments` go onto its tape.
class Recorder {
 public:
  /// Each argument is all of a new storage.
  explicit Recorder(std::span<const Array> arguments);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { stop(); }

  std::shared_ptr<Tape> finish(std::span<const Array> outputs);

 private:
  void stop() noexcept;

  std::shared_ptr<Tape> tape_;
};

/// See `tracing::Tracer`.
std::unique_ptr<tracing::Recording> begin_recording(std::string_view name, std::span<const Operand> inputs);

/// Whether any recording tape follows the array.
bool is_followed(const Array& array);

/// The stretch of each recording tape from the moment that this is made: the inside of a function with its own rule.
class Stretch {
 public:
  Stretch();

  /// Whether an output depends on anything followed that is older than the stretch, other than through `arguments`.
  bool reaches_outside(std::span<const Array> outputs, std::span<const Array> arguments) const;
  /// Frees what its steps saved, unless a second derivative may need it.
  void forget(std::span<const Array> arguments) const;

 private:
  struct Start {
    std::shared_ptr<Tape> tape;
    std::size_t entry = 0;
    VariableId variable = 0;
  };
  std::vector<Start> starts_;
};

/// The engine's own steps, with their rules.
tracing::Tracer& engine_tracer();

}  // namespace strida::autodiff
