// The exceptions Strida throws. A message starts with the operation's name and gives the offending values.
#pragma once

#include <stdexcept>
#include <string>

#include "strida/api.hpp"

namespace strida {

/// The base of every exception Strida throws.
class STRIDA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument has a shape or value that the operation cannot use.
class STRIDA_API ValueError : public Error {
 public:
  using Error::Error;
};

/// An axis is out of range.
class STRIDA_API AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A matrix does not suit the operation: it is not square, say, or is singular.
class STRIDA_API LinAlgError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// The operation is not defined for a dtype, or a cast is not allowed.
class STRIDA_API TypeError : public Error {
 public:
  using Error::Error;
};

/// An index is out of range or malformed.
class STRIDA_API IndexError : public Error {
 public:
  using Error::Error;
};

/// A number does not fit the dtype it must take.
class STRIDA_API OverflowError : public Error {
 public:
  using Error::Error;
};

/// Weights sum to zero.
class STRIDA_API ZeroDivisionError : public Error {
 public:
  using Error::Error;
};

/// A device is missing or has failed, or operands are on different devices.
class STRIDA_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A device ran out of memory. Every array is intact.
class STRIDA_API OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// Memory cannot be shared with another library in the way that was asked.
class STRIDA_API BufferError : public Error {
 public:
  using Error::Error;
};

/// The operating system refused a file operation. A file with bad contents is a ValueError.
class STRIDA_API FileError : public Error {
 public:
  FileError(const std::string& message, int error_number) : Error(message), error_number_(error_number) {}

  /// The `errno` value of the failure.
  int error_number() const noexcept { return error_number_; }

 private:
  int error_number_;
};

}  // namespace strida
