#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "expr/json_document.h"
#include "expr/value.h"

namespace gpukern {

// A value in a JSON file, such as a manifest, that knows its place there. A function that finds something other than it
// asks for throws an input error that names that place.
class JsonField {
 public:
  // The node and the file's name must outlive this and all fields taken from it.
  JsonField(const JsonNode& node, const std::string& file, std::string path = {})
      : node_(&node), file_(&file), path_(std::move(path)) {}

  // Returns a text such as "gpukern.json:9: kernels[0].params.W".
  std::string place() const;

  // Returns an input error that starts with place().
  Error error(const std::string& cause, const std::string& fix) const;

  JsonNode::Kind kind() const { return node_->kind; }
  const std::string& key() const { return node_->key; }

  // These three throw unless the value is an object.
  std::vector<JsonField> fields() const;
  std::optional<JsonField> find(std::string_view key) const;
  void refuse_fields_other_than(const std::vector<std::string>& known) const;

  // Returns the elements of a list. Anything else counts as a list of one.
  std::vector<JsonField> elements() const;

  // Returns the elements as values of a parameter. Throws if the list is empty.
  std::vector<Value> values() const;

  Value value() const { return value_of(*node_); }
  const std::string& string() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;

  // Returns a string's content, or a number as it was written.
  const std::string& string_or_number() const;

 private:
  void expect(JsonNode::Kind wanted) const;
  JsonField field(const JsonNode& child) const;
  Value value_of(const JsonNode& node) const;

  const JsonNode* node_;
  const std::string* file_;
  std::string path_;
};

}  // namespace gpukern
