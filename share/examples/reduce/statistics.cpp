// Prints statistics of a million floats, worked out on GPU 0 in one pass.
#include <gpukern/reduce.hpp>

#include <iostream>
#include <numeric>
#include <vector>

int main() try {
  std::vector<float> data(1'000'001);
  std::iota(data.begin(), data.end(), -500'000.0F);

  const gpukern::Cache cache;
  const gpukern::Reducer reducer(cache, GPUKERN_REDUCE_STATS, GPUKERN_TYPE_F32, /*device=*/0);
  const std::vector<gpukern_value> stats = reducer.reduce_host(data.data(), data.size());
  std::cout << "mean " << stats[GPUKERN_REDUCE_MEAN].as.real << ", deviation " << stats[GPUKERN_REDUCE_STD].as.real
            << ", greatest at " << stats[GPUKERN_REDUCE_ARGMAX].as.integer << '\n';
} catch (const gpukern::Error& error) {
  std::cerr << error.what() << '\n';
  return error.status();
}
