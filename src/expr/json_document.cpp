#include "expr/json_document.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>
#include <iterator>
#include <set>

#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

using Json = nlohmann::json;
using Kind = JsonNode::Kind;

// A value takes two bytes in a file and a hundred in the tree, so a limit on the file's size is not enough.
constexpr std::size_t kMaxValues = 2'000'000;

struct Position {
  std::uint32_t line = 1;
  std::uint32_t line_of_token = 1;  // The parser reads one character past a number, which may be a line feed.
};

// The parser tells its listener no positions, so they are taken from what it has read.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char& operator*() const { return *at; }
  bool operator==(const CountingIterator&) const = default;
  CountingIterator& operator++() {
    if (*at++ == '\n') {
      ++position->line;
    } else {
      position->line_of_token = position->line;
    }
    return *this;
  }

  const char* at;
  Position* position;
};

class TreeBuilder : public nlohmann::json_sax<Json> {
 public:
  TreeBuilder(const std::string& file, const Position& position) : file_(file), position_(position) {}

  JsonNode take() { return std::move(root_.children.at(0)); }

  bool null() override { return add(Kind::null, "null"); }
  bool boolean(bool value) override { return add(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return add(Kind::integer, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(Kind::integer, std::to_string(value)); }
  bool string(std::string& text) override { return add(Kind::string, checked(text)); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  // An integer of more than 64 bits arrives here too.
  bool number_float(double /*value*/, const std::string& text) override {
    return add(text.find_first_of(".eE") == std::string::npos ? Kind::integer : Kind::real, text);
  }

  bool key(std::string& name) override {
    if (!open_.back().keys.insert(name).second)
      fail(fmt::format("the field \"{}\" is repeated", name), "keep one of them");
    key_ = checked(name);
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const Json::exception& error) override {
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(contains(reason, " - ") ? " - " : "] ") + 2);
    fail(fmt::format("bad JSON: {}", trim(reason.substr(0, reason.find("; last read")))),
         "look for a missing or extra comma, quote or bracket there; strings are UTF-8 in double quotes");
  }

 private:
  struct Open {
    JsonNode* node;
    std::set<std::string> keys;
  };

  [[noreturn]] void fail(const std::string& cause, const std::string& fix) const {
    throw Error(ErrorKind::input, fmt::format("{}:{}: {}", file_, position_.line_of_token, cause), fix);
  }

  std::string checked(std::string& text) const {
    if (text.find('\0') != std::string::npos) fail("a string holds a NUL character", "remove the \\u0000");
    return std::move(text);
  }

  bool add(Kind kind, std::string text) {
    if (++values_ > kMaxValues) {
      fail("there are more JSON values than the limit of 2,000,000 for one file",
           "split the file, or move a long array into a header");
    }
    open_.back().node->children.push_back({kind, position_.line_of_token, std::exchange(key_, {}), std::move(text)});
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() > kMaxNesting)
      fail(fmt::format("JSON is nested deeper than the limit of {}", kMaxNesting), "flatten it");
    add(kind, "");
    open_.push_back({&open_.back().node->children.back()});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  const std::string& file_;
  const Position& position_;
  JsonNode root_;
  std::vector<Open> open_{{&root_}};
  std::string key_;
  std::size_t values_ = 0;
};

}  // namespace

std::string describe(JsonNode::Kind kind) {
  constexpr std::array names{"null", "true or false", "an integer", "a float", "a string", "a list", "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

JsonNode parse_json(std::string_view text, const std::string& file) {
  Position position;
  TreeBuilder builder(file, position);
  Json::sax_parse(CountingIterator{text.begin(), &position}, CountingIterator{text.end(), &position}, &builder,
                  Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace gpukern
