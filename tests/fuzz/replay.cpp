// Gives a harness each seed in a folder, with no fuzzer. Those named "good-*" must be accepted and the rest refused.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "harness.hpp"

int main(int count, char** arguments) try {
  using namespace strida::fuzz;
  require(count == 2, "the only argument is a folder of seeds");
  require(!std::filesystem::is_empty(arguments[1]), "the folder has seeds");
  prepare();
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(arguments[1])) {
    std::cerr << path.string() << '\n';
    std::ostringstream seed;
    seed << std::ifstream(path, std::ios::binary).rdbuf();
    require(exercise(seed.view()) == path.filename().string().starts_with("good-"), "the seed does as its name says");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
