#include "hostcode/unnamed_calls.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/strings.h"
#include "hostcode/keywords.h"
#include "hostcode/uses.h"

namespace gpukern::hostcode {
namespace {

using Kind = Declaration::Kind;

// Which templates among the members of one class launch.
struct LaunchingMembers {
  bool lifetime = false;  // A constructor or the destructor.
  bool call_operator = false;
  bool other_operator = false;
  bool virtual_function = false;
  bool has_own_parameters = false;  // So instantiating the class does not instantiate them all.
};

class Finder {
 public:
  Finder(const Program& program, const Launchers& launchers)
      : program_(program), tokens_(program.tokens()), launchers_(launchers) {}

  std::vector<UnnamedCall> run() && {
    const std::vector<Declaration>& declarations = program_.declarations();
    for (const Declaration& declaration : declarations) note_declaration(declaration);
    for (std::size_t index = 0; index < declarations.size(); ++index) {
      if (launchers_.launches(index) && declarations[index].is_template) note_launcher(declarations[index]);
    }
    for (std::size_t index = 0; index < declarations.size() && !classes_.empty(); ++index) check(index);
    std::ranges::sort(calls_, {}, &UnnamedCall::token);
    return std::move(calls_);
  }

 private:
  void note_declaration(const Declaration& declaration) {
    if (declaration.kind == Kind::function) {
      const Range tail{declaration.parameters.end + 1, declaration.all.end};
      if (tokens_.has(declaration.head, {"virtual"}) || tokens_.has(tail, {"override", "final"}))
        virtuals_.emplace(program_.class_of(declaration), declaration.names[0]);
    } else if (declaration.is_instantiation || (declaration.is_specialization && !declaration.is_template)) {
      const std::size_t key = find_class_key(tokens_, {declaration.start, declaration.all.end});
      if (key == declaration.all.end) return;
      const std::size_t end = after_qualified_name(tokens_, after_class_key(tokens_, key));
      instantiated_.insert(spelling({name_before(tokens_, end), end}));
    }
  }

  void note_launcher(const Declaration& function) {
    const std::string_view class_name = program_.class_of(function);
    const bool is_operator = function.names[0] == "operator";
    if (class_name.empty()) {
      if (is_operator && calls_.empty()) calls_.push_back({function.name, "an operator template"});
      return;
    }
    const bool is_virtual = virtuals_.contains({class_name, function.names[0]});
    const bool is_lifetime = function.is_constructor || function.is_destructor;
    if (!is_operator && !is_virtual && !is_lifetime) return;

    LaunchingMembers& members = classes_[class_name];
    const bool is_call_operator = is_operator && tokens_[function.name + 1] == "(";
    members.lifetime |= is_lifetime;
    members.call_operator |= is_call_operator;
    members.other_operator |= is_operator && !is_call_operator;
    members.virtual_function |= is_virtual && !is_lifetime;
    members.has_own_parameters |= function.is_member() && !function.template_parameters.empty();
  }

  void check(std::size_t index) {
    const Declaration& declaration = program_.declarations()[index];
    const bool is_prototype = declaration.kind == Kind::function && declaration.body.empty();
    if (declaration.on_device || declaration.is_instantiation || is_prototype) return;
    const std::string_view own_class = program_.class_of(declaration);
    const std::size_t end = std::min(declaration.class_body, declaration.all.end);
    for (std::size_t i = declaration.start; i < end; ++i) {
      const auto found = classes_.find(tokens_[i]);
      if (found == classes_.end() || tokens_[i] == own_class || is_class_key(tokens_[i - 1])) continue;
      const Range type{i, tokens_.opens(i + 1, "<") ? tokens_.after(i + 1) : i + 1};
      if (tokens_[type.end] == "::" || is_among(tokens_[i - 1], {".", "->"})) continue;
      if (!found->second.has_own_parameters && instantiated_.contains(spelling(type))) continue;
      if (const char* const member = member_out_of_sight(found->second, index, type)) {
        calls_.push_back({i, std::string(member).append(" of ").append(tokens_[i])});
        classes_.erase(found);
      }
    }
  }

  // Null if the skeleton of the declaration that holds `type` does all that its code can.
  const char* member_out_of_sight(const LaunchingMembers& members, std::size_t index, Range type) const {
    const Declaration& declaration = program_.declarations()[index];
    const bool is_indirect = is_among(tokens_[type.end], {"&", "&&", "*"});
    if (members.other_operator) return "an operator";
    if (members.virtual_function && !is_indirect) return "a virtual function";

    const bool has_skeleton = launchers_.launches(index);
    const bool declares_object = tokens_.is_name(tokens_[type.end] == "&" ? type.end + 1 : type.end);
    if (members.call_operator && !(has_skeleton && declares_object)) return "the operator()";
    const bool is_constructed =
        has_skeleton && type.begin >= declaration.code().begin && use_at(tokens_, launchers_, type.begin);
    return members.lifetime && !is_indirect && !is_constructed ? "a constructor or the destructor" : nullptr;
  }

  std::string spelling(Range type) const { return replace_all(tokens_.spell(type), " ", ""); }

  const Program& program_;
  const Tokens& tokens_;
  const Launchers& launchers_;
  std::set<std::pair<std::string_view, std::string_view>> virtuals_;  // By class and name.
  std::set<std::string> instantiated_;
  std::unordered_map<std::string_view, LaunchingMembers> classes_;  // Until one is reported.
  std::vector<UnnamedCall> calls_;
};

}  // namespace

std::vector<UnnamedCall> find_unnamed_calls(const Program& program, const Launchers& launchers) {
  return Finder(program, launchers).run();
}

}  // namespace gpukern::hostcode
