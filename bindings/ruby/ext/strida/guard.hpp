// The border between Ruby and C++. A C++ exception must not unwind Ruby's frames, and Ruby's `longjmp`, by which it
// raises, throws and kills threads, must not skip a C++ destructor.
#pragma once

#include <ruby.h>
// Ruby defines these as macros, which breaks `std::memcpy` and its kin.
#undef memcpy
#undef snprintf
#undef vsnprintf

#include <span>
#include <stdexcept>
#include <string>

namespace strida::ruby {

/// Thrown to raise a Ruby exception of the class at this path, such as "ArgumentError".
class RubyError : public std::runtime_error {
 public:
  RubyError(const char* class_path, const std::string& message)
      : std::runtime_error(message), class_path_(class_path) {}

  const char* class_path() const noexcept { return class_path_; }

 private:
  const char* class_path_;
};

VALUE call_protected(VALUE (*calls)(VALUE), VALUE context);

/// Runs calls to Ruby that may raise, and turns a raise into a C++ exception that `guard` resumes.
/// `calls` must not throw, and must own nothing that has a destructor.
template <class Calls>
VALUE protect(const Calls& calls) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Ruby passes the context as an integer
  const auto run = [](VALUE context) -> VALUE { return (*reinterpret_cast<const Calls*>(context))(); };
  return call_protected(run, reinterpret_cast<VALUE>(&calls));
}

using Body = VALUE (*)(std::span<const VALUE> arguments);

/// Runs `body`, and raises what it threw once its frames are gone. The library may release the GVL meanwhile.
/// If memory runs out, garbage is collected and `body` runs a second time.
VALUE guard(Body body, std::span<const VALUE> arguments);

/// Makes the library release the GVL around long work.
void release_lock_around_long_work();

}  // namespace strida::ruby
