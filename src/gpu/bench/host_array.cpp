#include "gpu/bench/host_array.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/strings.h"
#include "base/threads.h"
#include "gpu/bench/array_file.h"

namespace gpukern {
namespace {

constexpr std::size_t kPieceLength = 1 << 14;

std::size_t pieces_in(std::uint64_t length) { return (length + kPieceLength - 1) / kPieceLength; }

// Calls `work` on many threads, each time with a piece's number, its first index and room for its values.
void for_each_piece(std::uint64_t length,
                    const std::function<void(std::size_t, std::uint64_t, std::span<Exact>)>& work) {
  parallel_for(pieces_in(length), usable_cores(), [&](std::size_t piece) {
    const std::uint64_t first = piece * kPieceLength;
    std::vector<Exact> values(std::min<std::uint64_t>(kPieceLength, length - first));
    work(piece, first, values);
  });
}

// Returns the length of a file or a list, and what a message calls it. Other contents have no length of their own.
std::optional<std::pair<std::uint64_t, std::string>> own_length(const Contents& contents, ScalarType type) {
  if (contents.kind == Contents::Kind::file) return {{ArrayFile(contents.path, type).length(), contents.path}};
  if (contents.kind == Contents::Kind::list) return {{contents.values.size(), "its list"}};
  return std::nullopt;
}

Exact value_at(const Contents& contents, std::uint64_t index, std::uint64_t seed) {
  if (contents.kind != Contents::Kind::random)
    return contents.values[contents.kind == Contents::Kind::list ? index : 0];
  const Exact share = static_cast<Exact>(random_bits((seed << 48) + index) >> 11) * 0x1p-53L;
  return contents.values[0] + share * (contents.values[1] - contents.values[0]);
}

Exact mean_magnitude(ScalarType type, const Bytes& array) {
  const std::uint64_t length = array.size() / size_of(type);
  std::vector<Exact> sums(pieces_in(length));
  for_each_piece(length, [&](std::size_t piece, std::uint64_t first, std::span<Exact> values) {
    load_scalars(type, &array[first * size_of(type)], values);
    for (const Exact value : values) sums[piece] += std::isfinite(value) ? std::abs(value) : 0;
  });
  Exact mean = 0;
  for (const Exact sum : sums) mean += sum / static_cast<Exact>(length);
  return mean;
}

bool is_close(Exact actual, Exact expected, const Tolerance& tolerance, Exact least_scale) {
  if (!std::isfinite(expected)) return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::abs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::max(std::abs(expected), least_scale);
}

}  // namespace

std::uint64_t length_of(const Argument& argument) {
  std::optional<std::uint64_t> length = argument.length;
  for (const Contents& contents : {argument.initial, argument.expected.value_or(Contents{})}) {
    const auto own = own_length(contents, argument.type);
    if (!own) continue;
    if (length && *length != own->first) {
      throw Error(ErrorKind::input,
                  fmt::format("the argument {} has {}, but {} has {}", argument.name, counted(*length, "element"),
                              own->second, own->first),
                  "correct its length, the size or the contents");
    }
    length = own->first;
  }
  return length.value_or(1);
}

Bytes make_array(const Contents& contents, ScalarType type, std::uint64_t length, std::uint64_t seed) {
  Bytes array(length * size_of(type));
  if (contents.kind == Contents::Kind::file) {
    ArrayFile(contents.path, type).read(0, array);
    return array;
  }
  for_each_piece(length, [&](std::size_t /*piece*/, std::uint64_t first, std::span<Exact> values) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(contents, first + i, seed);
    store_scalars(type, values, &array[first * size_of(type)]);
  });
  return array;
}

std::optional<std::string> find_mismatch(const Argument& argument, const Bytes& actual, const Bytes& expected) {
  if (actual == expected) return std::nullopt;
  const ScalarType type = argument.type;
  const std::uint64_t length = actual.size() / size_of(type);
  const Exact least_scale = argument.tolerance.follows_array ? mean_magnitude(type, expected) : 0;

  std::vector<std::uint64_t> wrong(pieces_in(length));
  std::vector<std::string> first_wrong(wrong.size());
  for_each_piece(length, [&](std::size_t piece, std::uint64_t first, std::span<Exact> got) {
    std::vector<Exact> wanted(got.size());
    load_scalars(type, &actual[first * size_of(type)], got);
    load_scalars(type, &expected[first * size_of(type)], wanted);
    for (std::size_t i = 0; i < got.size(); ++i) {
      if (is_close(got[i], wanted[i], argument.tolerance, least_scale) || wrong[piece]++ > 0) continue;
      first_wrong[piece] = fmt::format("{}[{}] is {}, not {}", argument.name, first + i, format_scalar(type, got[i]),
                                       format_scalar(type, wanted[i]));
    }
  });

  std::erase(first_wrong, "");
  if (first_wrong.empty()) return std::nullopt;
  std::uint64_t total = 0;
  for (const std::uint64_t count : wrong) total += count;
  return fmt::format("{} (wrong: {} of {})", first_wrong.front(), total, counted(length, "element"));
}

}  // namespace gpukern
