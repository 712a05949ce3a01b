#include "tune/search/speed_model.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "expr/value.h"

namespace gpukern {
namespace {

// The share of the variance that no neighbour tells of: the timer's noise, and the compiler's luck.
constexpr double kNoise = 0.02;

// The sum of the weights before anything is known, and how far the logarithm of one is expected to stray.
constexpr double kTotalWeight = 3;
constexpr double kWeightSpread = 0.5;

// Speed has cliffs, as where one block fewer fits, so the next value is most of the way to the furthest.
constexpr double kAnyStep = 0.7;

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The coordinate of each value of one parameter.
std::map<std::string, double> scale_of(const std::vector<Params>& variants, std::size_t parameter) {
  std::map<std::string, double> scale;
  for (const Params& variant : variants) scale[variant[parameter].second];
  std::vector<std::pair<std::optional<long double>, std::string>> ordered;
  ordered.reserve(scale.size());
  for (const auto& entry : scale) ordered.emplace_back(Value::untyped(entry.first).number, entry.first);
  std::ranges::sort(ordered);
  for (std::size_t rank = 1; rank < ordered.size(); ++rank)
    scale[ordered[rank].second] = static_cast<double>(rank) / static_cast<double>(ordered.size() - 1);
  return scale;
}

}  // namespace

std::vector<Coordinates> coordinates_of(const std::vector<Params>& variants) {
  std::vector<Coordinates> places(variants.size());
  for (std::size_t parameter = 0; !variants.empty() && parameter < variants.front().size(); ++parameter) {
    const std::map<std::string, double> scale = scale_of(variants, parameter);
    if (scale.size() < 2) continue;
    for (std::size_t index = 0; index < variants.size(); ++index)
      places[index].push_back(scale.at(variants[index][parameter].second));
  }
  return places;
}

double weighted_distance(const Coordinates& a, const Coordinates& b, const std::vector<double>& weights) {
  double distance = 0;
  for (std::size_t axis = 0; axis < weights.size(); ++axis) {
    if (a[axis] != b[axis]) distance += weights[axis] * (kAnyStep + (1 - kAnyStep) * std::abs(a[axis] - b[axis]));
  }
  return distance;
}

SpeedModel::SpeedModel(const std::vector<const Coordinates*>& places, const std::vector<double>& speeds,
                       std::vector<double> weights)
    : weights_(std::move(weights)) {
  const auto count = static_cast<double>(speeds.size());
  mean_ = std::accumulate(speeds.begin(), speeds.end(), 0.0) / count;
  for (std::size_t index = 0; index < places.size(); ++index) add(*places[index], &speeds[index]);
  variance_ = std::max(dot(surprises_, surprises_) / count, 1e-12);
}

void SpeedModel::assume(const Coordinates& place) { add(place, nullptr); }

SpeedModel::Guess SpeedModel::guess(const Coordinates& place) const {
  const std::vector<double> projection = projection_of(place);
  return {mean_ + dot(projection, surprises_), std::sqrt(variance_ * (1 + kNoise - dot(projection, projection)))};
}

std::vector<double> SpeedModel::even_weights(std::size_t coordinates) {
  std::vector<double> weights(coordinates, kTotalWeight / static_cast<double>(std::max<std::size_t>(coordinates, 1)));
  return weights;
}

std::vector<double> SpeedModel::fitted_weights(const std::vector<const Coordinates*>& places,
                                               const std::vector<double>& speeds, std::vector<double> weights) {
  double best = SpeedModel(places, speeds, weights).log_posterior();
  for (double& weight : weights) {
    for (const double factor : {2.0, 0.5}) {
      weight *= factor;
      const double score = SpeedModel(places, speeds, weights).log_posterior();
      if (score > best) {
        best = score;
        break;
      }
      weight /= factor;
    }
  }
  return weights;
}

double SpeedModel::likeness(const Coordinates& a, const Coordinates& b) const {
  return std::exp(-weighted_distance(a, b, weights_));
}

std::vector<double> SpeedModel::projection_of(const Coordinates& place) const {
  std::vector<double> projection;
  projection.reserve(places_.size() + 1);
  for (std::size_t row = 0; row < places_.size(); ++row)
    projection.push_back((likeness(place, *places_[row]) - dot(projection, factor_[row])) / factor_[row].back());
  return projection;
}

void SpeedModel::add(const Coordinates& place, const double* speed) {
  std::vector<double> row = projection_of(place);
  const double diagonal = std::sqrt(1 + kNoise - dot(row, row));
  surprises_.push_back(speed != nullptr ? (*speed - mean_ - dot(row, surprises_)) / diagonal : 0);
  row.push_back(diagonal);
  factor_.push_back(std::move(row));
  places_.push_back(&place);
}

double SpeedModel::log_posterior() const {
  double score = -0.5 * static_cast<double>(places_.size()) * std::log(variance_);
  for (const std::vector<double>& row : factor_) score -= std::log(row.back());
  for (const double weight : weights_)
    score -= 0.5 * std::pow(std::log(weight * static_cast<double>(weights_.size()) / kTotalWeight) / kWeightSpread, 2);
  return score;
}

}  // namespace gpukern
