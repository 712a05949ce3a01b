#include "expr/json_field.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "base/strings.h"

namespace gpukern {

using Kind = JsonNode::Kind;

std::string JsonField::place() const {
  return fmt::format("{}:{}{}{}", *file_, node_->line, path_.empty() ? "" : ": ", path_);
}

Error JsonField::error(const std::string& cause, const std::string& fix) const {
  return {ErrorKind::input, place() + ": " + cause, fix};
}

std::vector<JsonField> JsonField::fields() const {
  expect(Kind::object);
  std::vector<JsonField> all;
  all.reserve(node_->children.size());
  for (const JsonNode& child : node_->children) all.push_back(field(child));
  return all;
}

std::optional<JsonField> JsonField::find(std::string_view key) const {
  expect(Kind::object);
  const auto found = std::ranges::find(node_->children, key, &JsonNode::key);
  if (found == node_->children.end()) return std::nullopt;
  return field(*found);
}

void JsonField::refuse_fields_other_than(const std::vector<std::string>& known) const {
  expect(Kind::object);
  for (const JsonNode& child : node_->children) {
    if (std::ranges::count(known, child.key) > 0) continue;
    const auto similar = nearest(child.key, known);
    throw JsonField(child, *file_, path_)
        .error(fmt::format("unknown field \"{}\"", child.key),
               similar ? fmt::format("did you mean \"{}\"?", *similar) : "the fields here are " + join(known, ", "));
  }
}

std::vector<JsonField> JsonField::elements() const {
  if (kind() != Kind::array) return {*this};
  std::vector<JsonField> all;
  all.reserve(node_->children.size());
  for (const JsonNode& child : node_->children)
    all.emplace_back(child, *file_, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

std::vector<Value> JsonField::values() const {
  if (kind() != Kind::array) return {value()};
  if (node_->children.empty()) throw error("the list is empty", "give it a value");
  std::vector<Value> all;
  all.reserve(node_->children.size());
  for (const JsonNode& child : node_->children) all.push_back(value_of(child));
  return all;
}

const std::string& JsonField::string() const {
  expect(Kind::string);
  return node_->text;
}

bool JsonField::boolean() const {
  expect(Kind::boolean);
  return node_->text == "true";
}

std::int64_t JsonField::integer(std::int64_t least, std::int64_t most) const {
  expect(Kind::integer);
  const auto number = parse_integer(node_->text);
  if (number && *number >= least && *number <= most) return *number;
  throw error(node_->text + " is out of range", fmt::format("write a number from {} to {}", least, most));
}

const std::string& JsonField::string_or_number() const {
  return kind() == Kind::integer || kind() == Kind::real ? node_->text : string();
}

void JsonField::expect(Kind wanted) const {
  if (kind() == wanted) return;
  throw error(fmt::format("expected {}, but found {}", describe(wanted), describe(kind())),
              "write " + describe(wanted));
}

JsonField JsonField::field(const JsonNode& child) const {
  // Everything below the field repeats its key, which may be of any length.
  return {child, *file_, (path_.empty() ? "" : path_ + ".") + utf8_prefix(child.key, 256)};
}

Value JsonField::value_of(const JsonNode& node) const {
  try {
    return Value::of(node);
  } catch (const Error& mistake) {
    throw JsonField(node, *file_, path_).error(mistake.cause(), mistake.fix());
  }
}

}  // namespace gpukern
