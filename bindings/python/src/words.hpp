// Options that Python spells as words.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "errors.hpp"
#include "strida/error.hpp"

namespace strida::python {

/// The enumerator at the position of `word` among `words`.
template <class Choice>
Choice choose(const char* name, const std::string& word, const std::array<std::string, 3>& words) {
  const auto* found = std::ranges::find(words, word);
  if (found == words.end()) {
    fail<ValueError>(name, "expected '" + words[0] + "', '" + words[1] + "' or '" + words[2] + "', got '" + word + "'");
  }
  return static_cast<Choice>(found - words.begin());
}

}  // namespace strida::python
