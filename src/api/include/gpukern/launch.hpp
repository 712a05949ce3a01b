// The launch calculator for C++17. launch.h documents each function.
#ifndef GPUKERN_LAUNCH_HPP
#define GPUKERN_LAUNCH_HPP

#include <gpukern/gpukern.hpp>

namespace gpukern {
inline namespace v1 {

inline gpukern_dimension dimension(std::int64_t start, std::int64_t stop, std::int64_t step = 1) {
  return {start, stop, step, 0};
}

// Returns a dimension whose bounds depend on an outer index. Give the bounds of its longest run.
inline gpukern_dimension dependent_dimension(std::int64_t start, std::int64_t stop, std::int64_t step = 1) {
  return {start, stop, step, 1};
}

inline gpukern_launch dense_launch(gpukern_mapping mapping, const std::vector<gpukern_dimension>& dimensions,
                                   const std::vector<std::size_t>& order = {},
                                   const gpukern_launch_options& options = {}) {
  if (!order.empty() && order.size() != dimensions.size())
    throw Error(GPUKERN_ERROR_INPUT, "the loop order does not name each dimension once");
  return detail::ask<gpukern_launch>(gpukern_dense_launch, mapping, dimensions.data(),
                                     order.empty() ? nullptr : order.data(), dimensions.size(), &options);
}

inline gpukern_launch sparse_launch(gpukern_mapping mapping, std::int64_t length,
                                    const gpukern_launch_options& options = {}) {
  return detail::ask<gpukern_launch>(gpukern_sparse_launch, mapping, length, &options);
}

inline gpukern_launch_limits launch_limits(int device = GPUKERN_CURRENT_CONTEXT) {
  return detail::ask<gpukern_launch_limits>(gpukern_device_launch_limits, device);
}

}  // namespace v1
}  // namespace gpukern

#endif
