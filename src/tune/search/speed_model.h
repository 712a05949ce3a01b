// A Gaussian process: from the speeds of some variants, a guess at any other's, and how sure that guess is.
#pragma once

#include <cstddef>
#include <vector>

#include "base/action.h"

namespace gpukern {

// Where a variant lies: a number from 0 to 1 for each way in which variants differ.
using Coordinates = std::vector<double>;

// One for each parameter that varies, by the order of its values.
std::vector<Coordinates> coordinates_of(const std::vector<Params>& variants);

// `weights` say how much each coordinate matters.
double weighted_distance(const Coordinates& a, const Coordinates& b, const std::vector<double>& weights);

class SpeedModel {
 public:
  struct Guess {
    double mean;
    double deviation;
  };

  // The places must outlive this.
  SpeedModel(const std::vector<const Coordinates*>& places, const std::vector<double>& speeds,
             std::vector<double> weights);

  // As if `place` had been measured and had come out as guessed, which makes its surroundings less worth a try.
  void assume(const Coordinates& place);

  Guess guess(const Coordinates& place) const;

  // Weights near the given ones that explain the speeds better.
  static std::vector<double> fitted_weights(const std::vector<const Coordinates*>& places,
                                            const std::vector<double>& speeds, std::vector<double> weights);
  static std::vector<double> even_weights(std::size_t coordinates);

 private:
  double likeness(const Coordinates& a, const Coordinates& b) const;
  std::vector<double> projection_of(const Coordinates& place) const;
  void add(const Coordinates& place, const double* speed);
  double log_posterior() const;

  std::vector<double> weights_;
  double mean_ = 0;
  double variance_ = 0;
  std::vector<const Coordinates*> places_;
  std::vector<std::vector<double>> factor_;  // The rows of the Cholesky factor of the places' likenesses.
  std::vector<double> surprises_;            // The speeds less their mean, divided by that factor.
};

}  // namespace gpukern
