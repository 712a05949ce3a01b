// The binary encoding of keys, cache files and messages to workers.
//
//   number   = unsigned LEB128; integers, booleans and enumerations
//   double   = number(its bits)
//   string   = number(length) byte*
//   digest   = 16 bytes
//   long double = double(its nearest) double(the rest)
//   list     = number(count) element*
//   array    = element*
//   optional = number(0) | number(1) value; a shared pointer too
//   pair     = first second
//   struct   = the members that its fields() names, in that order
//
// A struct takes part by defining `static auto fields(auto& self) { return std::tie(self.a, self.b); }`. One whose
// layout depends on its value defines `encode_to(Encoder&) const` and `decode_from(Decoder&)` instead.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/digest.h"

namespace gpukern {

template <typename T>
concept CodedAsNumber = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept CodedAsFields = requires(T& value) { T::fields(value); };

class Encoder;
class Decoder;

template <typename T>
concept CodedByHand = requires(T& value, Decoder& decoder) { value.decode_from(decoder); };

// Turns values into bytes, by the grammar above.
class Encoder {
 public:
  void put(std::string_view text);
  void put(const Digest& digest);
  void put(double number) { put_number(std::bit_cast<std::uint64_t>(number)); }
  void put(long double number);
  void put(CodedAsNumber auto number) { put_number(static_cast<std::uint64_t>(number)); }

  template <typename T>
  void put(std::span<const T> list) {
    put(list.size());
    for (const T& element : list) put(element);
  }

  template <typename T>
  void put(const std::vector<T>& list) {
    put(std::span(list));
  }

  template <typename T, std::size_t Size>
  void put(const std::array<T, Size>& elements) {
    for (const T& element : elements) put(element);
  }

  template <typename T>
  void put(const std::shared_ptr<const T>& value) {
    put(value != nullptr);
    if (value) put(*value);
  }

  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <typename A, typename B>
  void put(const std::pair<A, B>& pair) {
    put(pair.first);
    put(pair.second);
  }

  template <CodedAsFields T>
  void put(const T& value) {
    std::apply([this](const auto&... field) { (this->put(field), ...); }, T::fields(value));
  }

  void put(const CodedByHand auto& value) { value.encode_to(*this); }

  std::string take() { return std::move(bytes_); }

 private:
  void put_number(std::uint64_t number);

  std::string bytes_;
};

// Reads what an Encoder wrote. After bad input it yields zeros and empty values, and is never complete().
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  void get(std::string& text) { text = take(get_number()); }
  void get(std::string_view& text) { text = take(get_number()); }
  void get(Digest& digest);
  void get(double& number) { number = std::bit_cast<double>(get_number()); }
  void get(long double& number);

  template <CodedAsNumber T>
  void get(T& number) {
    number = static_cast<T>(get_number());
  }

  template <typename T>
  void get(std::vector<T>& list) {
    list.clear();
    const std::uint64_t count = get_number();
    list.reserve(count < 4096 ? count : 4096);  // A false count must not become a large allocation.
    for (std::uint64_t left = count; left > 0 && !failed_; --left) get(list.emplace_back());
  }

  template <typename T>
  void get(std::optional<T>& value) {
    if (get_number() != 0) get(value.emplace());
  }

  template <typename A, typename B>
  void get(std::pair<A, B>& pair) {
    get(pair.first);
    get(pair.second);
  }

  template <CodedAsFields T>
  void get(T& value) {
    std::apply([this](auto&... field) { (this->get(field), ...); }, T::fields(value));
  }

  template <typename T, std::size_t Size>
  void get(std::array<T, Size>& elements) {
    for (T& element : elements) get(element);
  }

  template <typename T>
  void get(std::shared_ptr<const T>& pointer) {
    if (get_number() == 0) return;
    const auto value = std::make_shared<T>();
    get(*value);
    pointer = value;
  }

  void get(CodedByHand auto& value) { value.decode_from(*this); }

  bool complete() const { return !failed_ && rest_.empty(); }

 private:
  std::uint64_t get_number();
  std::string_view take(std::uint64_t count);

  std::string_view rest_;
  bool failed_ = false;
};

template <typename... T>
std::string encode(const T&... values) {
  Encoder encoder;
  (encoder.put(values), ...);
  return encoder.take();
}

// Returns the value that `bytes` encodes. Returns nothing unless they are exactly one T.
template <typename T>
std::optional<T> decode(std::string_view bytes) {
  Decoder decoder(bytes);
  T value{};
  decoder.get(value);
  if (!decoder.complete()) return std::nullopt;
  return value;
}

template <typename... T>
Digest digest_of_fields(const T&... values) {
  return Digest::of(encode(values...));
}

}  // namespace gpukern
