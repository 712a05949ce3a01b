#include "expr/value_list.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/lexer.h"
#include "base/strings.h"

namespace gpukern {
namespace {

std::optional<std::vector<std::string_view>> split_balanced(std::string_view text, bool counts_angles) {
  std::vector<std::string_view> values;
  const char* start = text.data();
  int brackets = 0;
  int angles = 0;
  Lexer lexer(text);
  for (std::optional<Token> previous, token; (token = lexer.next()); previous = token) {
    if (token->kind != TokenKind::punctuation) continue;
    if (contains("([{", token->text)) ++brackets;
    if (contains(")]}", token->text)) --brackets;
    if (counts_angles && token->text == "<" && previous && previous->kind == TokenKind::identifier) ++angles;
    if (token->text == ">" && angles > 0) --angles;
    if (token->text == "," && brackets == 0 && angles == 0) {
      values.emplace_back(start, token->text.data());
      start = token->text.data() + 1;
    }
  }
  values.emplace_back(start, text.data() + text.size());
  if (brackets != 0 || angles != 0) return std::nullopt;
  return values;
}

// The members as a value of one type sees them. Value::equals compares numbers where both have one, and otherwise the
// text that each has as the other's type.
struct Index {
  Index(const std::vector<Value>& members, ValueType seen_as) {
    for (const Value& member : members) {
      if (member.number) numbers.insert(*member.number);
      texts_by_own_type[member.type].insert(member.text_as(seen_as));
    }
  }

  std::set<long double> numbers;
  std::map<ValueType, std::set<std::string>> texts_by_own_type;
};

}  // namespace

std::vector<std::string_view> split_value_list(std::string_view text) {
  auto values = split_balanced(text, /*counts_angles=*/true);
  if (!values) values = split_balanced(text, /*counts_angles=*/false).value_or(split(text, ","));
  std::ranges::transform(*values, values->begin(), trim);
  return std::move(*values);
}

struct ValueSet::Content {
  std::vector<Value> values;
  std::mutex mutex;
  std::map<ValueType, Index> indexes;  // Each is made when a value of its type is first looked for.
};

ValueSet::ValueSet(std::vector<Value> values) : content_(std::make_shared<Content>()) {
  content_->values = std::move(values);
}

bool ValueSet::contains(const Value& value) const {
  if (empty()) return false;
  const std::lock_guard lock(content_->mutex);
  const Index& index = content_->indexes.try_emplace(value.type, content_->values, value.type).first->second;
  if (value.number && index.numbers.contains(*value.number)) return true;
  return std::ranges::any_of(index.texts_by_own_type,
                             [&](const auto& texts) { return texts.second.contains(value.text_as(texts.first)); });
}

const Value* ValueSet::begin() const { return content_ ? content_->values.data() : nullptr; }

const Value* ValueSet::end() const { return content_ ? begin() + content_->values.size() : nullptr; }

}  // namespace gpukern
