// What the examples' command lines have in common.
#pragma once

#include <strida/strida.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace examples {

[[noreturn]] inline void reject(const std::string& option, const std::string& value, const std::string& expected) {
  throw std::invalid_argument(option + " takes " + expected + ", not '" + value + "'");
}

template <class Number, class Test>
Number parse_number(const std::string& option, const std::string& text, const std::string& expected, Test is_valid) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size() || !is_valid(value)) reject(option, text, expected);
  return value;
}

inline strida::Device best_device() {
  const char* chosen = std::getenv("STRIDA_DEVICE");
  if (chosen != nullptr && *chosen != '\0') return strida::default_device();
  return strida::cuda::is_available() ? strida::Device::cuda() : strida::Device::cpu();
}

/// Prints `usage` if asked, and otherwise calls `run(arguments)`. Gives the exit status.
template <class Run>
int run_command(std::string_view name, std::string_view usage, std::span<char* const> words, Run run) {
  try {
    const std::vector<std::string> arguments(words.begin(), words.end());
    if (std::ranges::any_of(arguments, [](const std::string& text) { return text == "--help" || text == "-h"; })) {
      std::cout << usage;
    } else {
      run(arguments);
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace examples
