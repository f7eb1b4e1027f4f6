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

/// See `tracing::Tracer`. With `only`, no other tape records the step.
std::unique_ptr<tracing::Recording> begin_recording(std::string_view name, std::span<const Operand> inputs,
                                                    const std::shared_ptr<Tape>& only = nullptr);

/// Whether a recording tape follows the array: any, or else `outermost` or one that began after it.
bool is_followed(const Array& array, const std::shared_ptr<Tape>& outermost = nullptr);
/// The last to begin of the recording tapes that follow any of the arrays, or null.
std::shared_ptr<Tape> innermost_tape(std::span<const Array> arrays);
/// Makes the arrays' storages constants for this tape alone.
void stop_following(Tape& tape, std::span<const Array> arrays);

/// The engine's own steps, with their rules.
tracing::Tracer& engine_tracer();

}  // namespace strida::autodiff
