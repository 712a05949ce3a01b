// For NVIDIA GPUs.
constexpr int length = sizeof(__FILE__);
