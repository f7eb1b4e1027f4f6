// How operations tell the gradient tape, which lives above them in src/autodiff, what they did.
//
// Everything in engine.hpp that makes or writes an array reports itself, so a composition needs nothing from here.
// Work that goes through `run_kernel`, or that has a better derivative than its parts give, opens a Step:
//
//   tracing::Step step("matmul", {a, b});
//   return step.record(multiply(a, b), {a, b}, [](tracing::Backward& pass) {
//     if (pass.needs(0)) pass.give(0, matmul(pass.gradient(), matrix_transpose(pass.saved(1))));
//     if (pass.needs(1)) pass.give(1, matmul(matrix_transpose(pass.saved(0)), pass.gradient()));
//   });
//
// Without one, a gradient that reaches a kernel's result is an error that names the kernel.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "core/layout.hpp"
#include "program/primitive.hpp"
#include "strida/array.hpp"

namespace strida::tracing {

/// One step of a backward pass, as its rule sees it.
class Backward {
 public:
  Backward() = default;
  Backward(const Backward&) = delete;
  Backward& operator=(const Backward&) = delete;
  virtual ~Backward() = default;

  /// The gradient of a result, with its shape and dtype. It may be a read-only view.
  virtual Array gradient(std::size_t result = 0) const = 0;
  /// False if that gradient is zero because nothing used the result.
  virtual bool has_gradient(std::size_t result) const = 0;
  /// A saved array, with the values that it had when the step was recorded. It must not be written.
  virtual Array saved(std::size_t index) const = 0;

  virtual bool needs(std::size_t input) const = 0;
  /// Only for an input that is needed.
  virtual const Shape& shape(std::size_t input) const = 0;
  /// Adds to an input's gradient, if it is needed. Broadcasting in either direction, and the dtype, are put right.
  virtual void give(std::size_t input, const Array& gradient) = 0;
  /// Throws the error that the step has no gradient by this input.
  [[noreturn]] virtual void refuse(std::size_t input) const = 0;
};

/// Written with public operations, so that it fuses and can itself be differentiated. It captures no array: those are
/// saved.
using Rule = std::function<void(Backward&)>;

/// A step that at least one tape is waiting for.
class Recording {
 public:
  Recording() = default;
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  virtual ~Recording() = default;

  virtual bool traces(std::size_t input) const = 0;
  virtual void check_write() const = 0;
  /// With no `results`, the step wrote to its first input. An empty rule stands for a missing one.
  virtual void finish(std::span<Array> results, std::span<const Array> saved, bool saves_results, Rule rule) = 0;
};

/// The tapes that are recording. Each method but the first two does the work of its namesake in engine.hpp.
class Tracer {
 public:
  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  /// Null if no input depends on what is being differentiated.
  virtual std::unique_ptr<Recording> begin(std::string_view name, std::span<const Operand> inputs) = 0;
  /// Throws if the array does depend on it, since its values are about to go where no tape can follow.
  virtual void check_escape(const Array& array) = 0;

  virtual Array cast(const Array& array, DType dtype, const Strides& strides) = 0;
  virtual Array apply(Primitive primitive, std::span<const Operand> operands, const Shape& shape, Device device) = 0;
  virtual Array reduce(Reduction reduction, const Array& array, AxisMask axes, bool keepdims) = 0;
  virtual Array roll(const Array& array, const Dims& shifts) = 0;
  virtual Array concat(std::span<const Array> arrays, std::size_t axis, const Shape& shape, const Strides& strides) = 0;
  virtual Array transfer(const Array& array, Device device) = 0;
  virtual void write(const Array& destination, const Operand& source) = 0;
};

/// Set while any tape is recording, on any thread.
inline std::atomic<Tracer*> installed_tracer = nullptr;

/// While one lives, the calling thread's operations are not recorded.
class Pause {
 public:
  explicit Pause(bool wanted = true) noexcept : active_(wanted) {
    if (active_) ++depth();
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { end(); }

  void end() noexcept {
    if (std::exchange(active_, false)) --depth();
  }
  static int& depth() noexcept;

 private:
  bool active_;
};

/// Null unless the calling thread's operations must be reported.
inline Tracer* tracer() noexcept {
  Tracer* const installed = installed_tracer.load(std::memory_order_acquire);
  return installed != nullptr && Pause::depth() == 0 ? installed : nullptr;
}

/// Makes everything up to one of its `record` calls a single step. It costs next to nothing when no tape is recording.
///
/// What a rule needs is saved. For second derivatives to be right, that must be made before the step begins, or be one
/// of its results. `name` outlives every tape, as a literal does.
class Step {
 public:
  Step(std::string_view name, std::span<const Operand> inputs) : Step(tracer(), name, inputs) {}
  Step(std::string_view name, std::initializer_list<Operand> inputs)
      : Step(name, std::span(inputs.begin(), inputs.size())) {}
  Step(std::string_view name, std::span<const Array> inputs);

  /// Whether any input depends on what is being differentiated.
  explicit operator bool() const noexcept { return recording_ != nullptr; }
  bool traces(std::size_t input) const { return recording_ != nullptr && recording_->traces(input); }

  template <class Function>
  Array record(Array result, std::initializer_list<Array> saved, Function&& rule) {
    finish({&result, 1}, {saved.begin(), saved.size()}, false, std::forward<Function>(rule));
    return result;
  }
  /// The result is saved too, after the others.
  template <class Function>
  Array record_saving_result(Array result, std::initializer_list<Array> saved, Function&& rule) {
    finish({&result, 1}, {saved.begin(), saved.size()}, true, std::forward<Function>(rule));
    return result;
  }
  /// Throws what `record_write` would, while nothing is written yet: no tape can follow memory that other code shares.
  void check_write() const {
    if (recording_ != nullptr) recording_->check_write();
  }
  /// For a step that wrote to its first input. The rule gets the gradient of those elements after the write, and may
  /// give the one that they had before it.
  template <class Function>
  void record_write(std::initializer_list<Array> saved, Function&& rule) {
    finish({}, {saved.begin(), saved.size()}, false, std::forward<Function>(rule));
  }
  /// The general form. A result that is not all of a new storage is replaced by a copy.
  template <class Function>
  void finish(std::span<Array> results, std::span<const Array> saved, bool saves_results, Function&& rule) {
    pause_.end();
    if (recording_ != nullptr) recording_->finish(results, saved, saves_results, Rule(std::forward<Function>(rule)));
  }

 private:
  Step(Tracer* active, std::string_view name, std::span<const Operand> inputs)
      : pause_(active != nullptr), recording_(active != nullptr ? active->begin(name, inputs) : nullptr) {}

  Pause pause_;
  std::unique_ptr<Recording> recording_;
};

/// What a tape knows a storage by. No two storages ever have the same.
std::uint64_t storage_serial(const Array& array) noexcept;
/// How many of the array's elements its storage has room for.
std::int64_t storage_size(const Array& array) noexcept;
/// Whether no other array shares its storage.
bool is_only_handle(const Array& array);
/// Whether it is a short pending expression whose large operands seem to be saved already. A hint: only memory and
/// speed may depend on it.
bool is_free_to_save(const Array& array);
/// Has `synchronize` pass over a copy that only a write to its source should compute. False if it is computed already.
bool keep_pending(const Array& copy);
/// Whether `copy` is a copy of `original` that has not needed computing, so that nothing has written either since.
bool is_unsettled_copy(const Array& copy, const Array& original);

}  // namespace strida::tracing
