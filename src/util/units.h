#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpukern {

using Seconds = std::chrono::duration<double>;

constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20;
constexpr std::uint64_t kGibibyte = std::uint64_t{1} << 30;

// Reads "4096", "500M", "1.5 GiB" and the like. K, M, G and T are powers of two, in either case.
std::optional<std::uint64_t> parse_size(std::string_view text);

// "512 B", "64 MiB", "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

// "35 ms", "4.2 s", "3 min 05 s", "2 h 10 min".
std::string format_duration(Seconds duration);

}  // namespace gpukern
