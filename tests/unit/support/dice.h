#pragma once

#include <initializer_list>
#include <random>

// Unlike the standard distributions, it gives the same numbers with every library.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  unsigned From(unsigned lowest, unsigned highest) {
    return lowest + static_cast<unsigned>(engine_() % (highest - lowest + 1));
  }
  bool OneIn(unsigned odds) { return From(1, odds) == 1; }
  template <typename Value>
  Value Of(std::initializer_list<Value> values) {
    return std::data(values)[From(1, static_cast<unsigned>(values.size())) - 1];
  }

 private:
  std::mt19937 engine_;
};
