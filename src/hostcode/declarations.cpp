#include "hostcode/declarations.h"

#include <algorithm>

#include "hostcode/functions.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

using Kind = Declaration::Kind;

class Reader {
 public:
  explicit Reader(const Tokens& tokens) : tokens_(tokens) {}

  Declarations read() && {
    read_scope({0, tokens_.size()}, kNowhere);
    return std::move(result_);
  }

 private:
  void read_scope(Range range, std::size_t parent) {
    while (!range.empty()) {
      const std::size_t brace = parent == kNowhere ? namespace_brace(range) : kNowhere;
      if (brace != kNowhere) {
        for (std::size_t i = range.begin; i < brace; ++i) result_.namespaces.push_back(tokens_[i]);
        read_scope(tokens_.inside(brace), kNowhere);
        range.begin = tokens_.after(brace);
      } else {
        range.begin = add(read_declaration(range, parent));
      }
    }
  }

  // The brace of the namespace or `extern "C"` block that starts the range, or kNowhere.
  std::size_t namespace_brace(Range range) const {
    const std::size_t i = tokens_[range.begin] == "inline" ? range.begin + 1 : range.begin;
    std::size_t brace = kNowhere;
    if (tokens_[i] == "namespace") brace = tokens_.find({i + 1, range.end}, {"{", ";", "namespace"});
    if (tokens_[i] == "extern" && tokens_.is(i + 1, TokenKind::literal)) brace = i + 2;
    return brace < range.end && tokens_.opens(brace, "{") ? brace : kNowhere;
  }

  // Returns the declaration's end.
  std::size_t add(const Declaration& declaration) {
    const std::size_t index = result_.all.size();
    if (declaration.is_member()) result_.all[declaration.parent].members.push_back(index);
    result_.all.push_back(declaration);
    if (declaration.class_body != kNowhere) read_scope(tokens_.inside(declaration.class_body), index);
    return declaration.all.end;
  }

  Declaration read_declaration(Range range, std::size_t parent) const {
    Declaration declaration{.all = range, .parent = parent};
    declaration.is_template = parent != kNowhere && result_.all[parent].is_template;
    read_template_heads(declaration);
    const std::size_t start = declaration.start;

    if (is_among(tokens_[start], {"public", "protected", "private"}) && tokens_[start + 1] == ":") {
      declaration.all.end = start + 2;
    } else if (tokens_[start] == "_Pragma") {
      declaration.all.end = tokens_.after(start + 1);
    } else if (!is_keyword_led(start) && read_function(tokens_, declaration)) {
      read_spaces(declaration, {start, declaration.body.empty() ? declaration.all.end : declaration.body.begin});
      const std::string_view class_name = parent == kNowhere ? declaration.owner : name_of_class(parent);
      declaration.is_constructor = !declaration.is_destructor && declaration.names[0] == class_name;
    } else {
      const Range text{start, tokens_.find({start, range.end}, {";"})};
      declaration.all.end = text.end + 1;
      is_keyword_led(start) ? read_keyword_led(declaration, text) : read_data(declaration, text);
    }
    declaration.all.end = std::clamp(declaration.all.end, range.begin + 1, range.end);
    return declaration;
  }

  std::string_view name_of_class(std::size_t index) const {
    return result_.all[index].names.empty() ? "" : result_.all[index].names[0];
  }

  void read_template_heads(Declaration& declaration) const {
    std::size_t i = declaration.all.begin;
    if (tokens_[i] == "extern" && tokens_[i + 1] == "template") ++i;
    while (i < declaration.all.end && tokens_[i] == "template") {
      if (tokens_.opens(++i, "<")) {
        declaration.template_parameters = tokens_.inside(i);
        (tokens_.inside(i).empty() ? declaration.is_specialization : declaration.is_template) = true;
        i = tokens_.after(i);
      } else {
        declaration.is_instantiation = true;
      }
    }
    declaration.start = i;
  }

  bool is_keyword_led(std::size_t i) const {
    return is_among(tokens_[i], {"using", "namespace", "concept", "static_assert", "asm", "__asm__"});
  }

  void read_keyword_led(Declaration& declaration, Range text) const {
    const std::string_view keyword = tokens_[text.begin];
    if (keyword == "static_assert" || is_among(tokens_[text.begin + 1], {"namespace", "enum"})) {
      declaration.kind = Kind::directive;
    } else if (!is_among(keyword, {"asm", "__asm__"})) {
      declaration.kind = Kind::type;
      declaration.names = {tokens_[tokens_.has(text, {"="}) ? text.begin + 1 : text.end - 1]};
    }
  }

  void read_data(Declaration& declaration, Range text) const {
    declaration.variables = read_variables(tokens_, text);
    const Range type = declaration.variables.empty() ? text : declaration.variables[0].type;
    read_spaces(declaration, {text.begin, tokens_.find({type.end, text.end}, {"="})});
    if (tokens_.has(type, {"friend"})) return;

    const std::size_t key = find_class_key(tokens_, type);
    if (key < type.end && (declaration.variables.empty() || tokens_.has(type, {"{"}))) {
      read_class(declaration, {key, type.end});
    } else if (!declaration.variables.empty()) {
      declaration.kind = tokens_.has(type, {"typedef"}) ? Kind::type : Kind::variable;
    }
    for (const Variable& variable : declaration.variables) declaration.names.push_back(tokens_[variable.name]);
  }

  void read_class(Declaration& declaration, Range text) const {
    declaration.kind = Kind::type;
    const std::size_t name = after_class_key(tokens_, text.begin);
    const std::size_t after_name = after_qualified_name(tokens_, name);
    if (after_name > name) {
      declaration.names.push_back(tokens_[name_before(tokens_, after_name)]);
      declaration.is_specialization = declaration.is_specialization || tokens_[after_name - 1] == ">";
    }

    const std::size_t brace = tokens_.find({after_name, text.end}, {"{"});
    if (brace >= text.end || !tokens_.opens(brace)) return;
    if (tokens_[text.begin] == "enum") {
      for (const Range item : tokens_.split(tokens_.inside(brace))) declaration.names.push_back(tokens_[item.begin]);
    } else {
      declaration.bases = {tokens_.find({after_name, brace}, {":"}), brace};
      declaration.class_body = brace;
    }
  }

  // CUDA's keywords have become attributes: __global__ is __attribute__((global)).
  void read_spaces(Declaration& declaration, Range range) const {
    for (std::size_t i = range.begin; i < range.end; i = tokens_.after(i)) {
      if (tokens_[i] != "__attribute__") continue;
      const std::string_view space = tokens_[i + 3];
      if (is_among(space, {"device", "global", "constant", "shared", "managed"})) declaration.on_device = true;
      if (space == "global") declaration.is_kernel = true;
      if (space == "host") declaration.on_host = true;
    }
  }

  const Tokens& tokens_;
  Declarations result_;
};

}  // namespace

Declarations read_declarations(const Tokens& tokens) { return Reader(tokens).read(); }

}  // namespace gpukern::hostcode
