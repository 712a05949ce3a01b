// In device code, thrust::cuda::par is as sequential as any other policy.
#pragma once
#include <thrust/execution_policy.h>

THRUST_NAMESPACE_BEGIN
namespace cuda {
using system::cpp::par;
}
THRUST_NAMESPACE_END
