#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace gpukern {

// Choices for property tests, the same with every standard library.
class Seeded {
 public:
  explicit Seeded(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }

  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  std::string sequence_of(const std::vector<std::string>& pieces, std::size_t longest) {
    std::string text;
    for (std::size_t left = below(longest + 1); left > 0; --left) text += one_of(pieces);
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace gpukern
