// Translates between exceptions and raises, and releases the GVL.
#include "guard.hpp"

#include <ruby/thread.h>

#include <cstdint>
#include <new>
#include <utility>

#include "strida/error.hpp"
#include "strida/interop.hpp"

namespace strida::ruby {
namespace {

/// A raise or a throw that `protect` stopped. Ruby keeps its details until it is resumed.
struct Jump {
  int state;
};

// True while this thread runs a body and holds the GVL: so not in the garbage collector, nor on a foreign thread.
thread_local bool may_release_lock = false;

void run_unlocked(void (*work)(void*), void* context) {
  if (!std::exchange(may_release_lock, false)) return work(context);
  struct Call {
    void (*work)(void*);
    void* context;
    bool done;
  } call{work, context, false};
  // This form never handles interrupts, which could raise. If one is waiting it declines to run the work at all.
  rb_thread_call_without_gvl2(
      [](void* pointer) -> void* {
        auto& pending = *static_cast<Call*>(pointer);
        pending.work(pending.context);
        pending.done = true;
        return nullptr;
      },
      &call, nullptr, nullptr);
  if (!call.done) work(context);
  may_release_lock = true;
}

template <class Kind>
bool is(const std::exception& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

const char* class_path_of(const std::exception& error) {
  if (const auto* own = dynamic_cast<const RubyError*>(&error)) return own->class_path();
  if (is<AxisError>(error)) return "Strida::NArray::DimensionError";
  if (is<LinAlgError>(error)) return "Strida::LinAlgError";
  if (is<ValueError>(error)) return "Strida::NArray::ValueError";
  if (is<TypeError>(error)) return "Strida::NArray::CastError";
  if (is<IndexError>(error)) return "IndexError";
  if (is<OverflowError>(error)) return "RangeError";
  if (is<ZeroDivisionError>(error)) return "ZeroDivisionError";
  if (is<DeviceError>(error)) return "Strida::DeviceError";
  if (is<OutOfMemoryError>(error) || is<std::bad_alloc>(error)) return "Strida::OutOfMemoryError";
  if (is<FileError>(error)) return "IOError";
  return "Strida::Error";
}

struct Outcome {
  enum class Kind : std::uint8_t { Returned, Failed, OutOfMemory, Jumped };

  Kind kind;
  /// The result, or the exception to raise.
  VALUE value = Qnil;
  int jump_state = 0;
};

Outcome attempt(Body body, std::span<const VALUE> arguments) noexcept {
  using enum Outcome::Kind;
  try {
    try {
      return {Returned, body(arguments)};
    } catch (const std::exception& error) {
      const char* path = class_path_of(error);
      const char* message = error.what();
      const VALUE exception =
          protect([&] { return rb_exc_new_str(rb_path2class(path), rb_utf8_str_new_cstr(message)); });
      return {is<OutOfMemoryError>(error) || is<std::bad_alloc>(error) ? OutOfMemory : Failed, exception};
    }
  } catch (const Jump& jump) {
    return {Jumped, Qnil, jump.state};
  }
}

}  // namespace

VALUE call_protected(VALUE (*calls)(VALUE), VALUE context) {
  const bool could_release = std::exchange(may_release_lock, false);
  int state = 0;
  const VALUE result = rb_protect(calls, context, &state);
  may_release_lock = could_release;
  if (state != 0) throw Jump{state};
  return result;
}

VALUE guard(Body body, std::span<const VALUE> arguments) {
  using enum Outcome::Kind;
  for (bool collected = false;; collected = true) {
    may_release_lock = true;
    const Outcome outcome = attempt(body, arguments);
    may_release_lock = false;
    if (outcome.kind == Returned) return outcome.value;
    if (outcome.kind == Jumped) rb_jump_tag(outcome.jump_state);
    if (outcome.kind == Failed || collected) rb_exc_raise(outcome.value);
    rb_gc_start();
  }
}

void release_lock_around_long_work() { set_long_work_wrapper(run_unlocked); }

}  // namespace strida::ruby
