// The model that guides the search. From the speeds of some variants it predicts the speed of any other, and tells how
// sure that prediction is.
#pragma once

#include <cstddef>
#include <vector>

#include "base/action.h"

namespace gpukern {

// Where a variant lies: a number from 0 to 1 for each way in which variants differ.
using Coordinates = std::vector<double>;

// Returns the coordinates of each variant. There is one for each parameter that varies, which is the scaled rank of the
// variant's value.
std::vector<Coordinates> coordinates_of(const std::vector<Params>& variants);

// Returns how far apart two variants lie. `weights` say how much each coordinate matters.
double weighted_distance(const Coordinates& a, const Coordinates& b, const std::vector<double>& weights);

// A Gaussian process over the coordinates of variants.
class SpeedModel {
 public:
  struct Guess {
    double mean;
    double deviation;
  };

  // speeds[i] was measured at places[i]. The coordinates must outlive the model.
  SpeedModel(const std::vector<const Coordinates*>& places, const std::vector<double>& speeds,
             std::vector<double> weights);

  // Updates the model as if `place` had been measured and had come out as guessed, which makes its surroundings less
  // worth a try. `place` must outlive the model.
  void assume(const Coordinates& place);

  Guess guess(const Coordinates& place) const;

  // Returns weights near the given ones that explain the speeds at least as well.
  static std::vector<double> fitted_weights(const std::vector<const Coordinates*>& places,
                                            const std::vector<double>& speeds, std::vector<double> weights);
  // Returns the weights to start from, with which all coordinates matter equally.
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
