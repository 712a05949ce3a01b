#include "worker/lean_stand_ins.h"

#include <algorithm>
#include <map>

#include "hostcode/declarations.h"
#include "hostcode/keywords.h"
#include "util/embedded.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// The headers that are worth it. Reading more would cost the first compile what it gains.
bool is_heavy(std::string_view name) {
  return consume_prefix(name, "include/") &&
         hostcode::is_any(name, {"algorithm", "array", "limits", "math.h", "type_traits", "utility"});
}

// The templates, the using-declarations, and the calls GPUKERN_X(name, ...); that declare `name`.
struct Catalogue {
  struct Entry {
    const EmbeddedFile* file;
    std::string_view text;
  };

  std::vector<Entry> entries;  // In the order of the text.
  std::multimap<std::string_view, std::size_t> by_name;
  std::vector<std::string_view> other_words;  // Of the text that always stays.
};

void add_words(std::vector<std::string_view>& words, std::string_view text) {
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (token->kind == TokenKind::identifier) words.push_back(token->text);
  }
}

void add_file(Catalogue& catalogue, const EmbeddedFile& file) {
  const hostcode::Unit unit(file.content, {});
  const hostcode::Tokens tokens(unit);
  const char* rest = file.content.data();
  for (const hostcode::Declaration& declaration : read_declarations(tokens).all) {
    const std::string_view first = tokens[declaration.all.begin];
    const std::string_view last = tokens[declaration.all.end - 1];
    const bool is_call = first.starts_with("GPUKERN_");
    const bool is_named = hostcode::is_any(first, {"template", "using"}) && !declaration.names.empty();
    if (declaration.is_member() || !(is_call || is_named)) continue;
    catalogue.by_name.emplace(is_call ? tokens[declaration.all.begin + 2] : declaration.names[0],
                              catalogue.entries.size());
    catalogue.entries.push_back({&file, {&first.front(), last.data() + last.size()}});
    add_words(catalogue.other_words, {rest, &first.front()});
    rest = last.data() + last.size();
  }
  add_words(catalogue.other_words, {rest, file.content.data() + file.content.size()});
}

const Catalogue& catalogue() {
  static const Catalogue read = [] {
    Catalogue all;
    for (const EmbeddedFile& file : embedded_files()) {
      if (is_heavy(file.name)) add_file(all, file);
    }
    return all;
  }();
  return read;
}

// Whether `text` pastes no tokens, and includes only stand-ins that include none of the toolkit's headers.
bool is_self_contained(std::string_view text) {
  if (contains(text, "##") || contains(text, "%:") || contains(text, "\\\n")) return false;
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (token->kind != TokenKind::identifier || !token->text.starts_with("include")) continue;
    std::string_view rest = trim(text.substr(token->text.data() - text.data() + token->text.size()));
    if (!consume_prefix(rest, "<")) return false;
    const std::string_view name = rest.substr(0, rest.find_first_of(">\n"));
    const bool leads_further = name.starts_with("cuda_") || name.starts_with("gpukern/");
    if (leads_further || find_embedded(join_path(join_path(kEmbeddedFolder, "include"), name)) == nullptr) return false;
  }
  return true;
}

}  // namespace

std::optional<LeanStandIns> LeanStandIns::for_job(const Job& job) {
  const Request& request = job.request;
  const bool may_read_others = request.device_only || !request.headers.empty() ||
                               std::ranges::count(job.roots.all(), Root::Role::include, &Root::role) > 0 ||
                               std::ranges::any_of(job.command_line, [](const std::string& option) {
                                 return contains(option, "include") && !option.starts_with("--include-path=");
                               });
  if (may_read_others || !contains(request.source, "include")) return std::nullopt;

  std::vector<std::string_view> texts{request.source};
  // -DNAME would read as the word DNAME.
  for (const std::string_view option : request.options)
    texts.push_back(option.substr(option.starts_with("-D") ? 2 : 0));
  texts.insert(texts.end(), request.name_expressions.begin(), request.name_expressions.end());
  if (!std::ranges::all_of(texts, is_self_contained)) return std::nullopt;

  std::vector<std::string_view> words;
  for (const std::string_view text : texts) add_words(words, text);
  return LeanStandIns(std::move(words));
}

LeanStandIns::LeanStandIns(std::vector<std::string_view> words) : is_reached_(catalogue().entries.size()) {
  words.insert(words.end(), catalogue().other_words.begin(), catalogue().other_words.end());
  while (!words.empty()) {
    const std::string_view word = words.back();
    words.pop_back();
    // A trait's entry declares its _t and _v too.
    if (word.ends_with("_t") || word.ends_with("_v")) words.push_back(word.substr(0, word.size() - 2));
    for (auto [named, end] = catalogue().by_name.equal_range(word); named != end && !is_reached_[named->second];
         ++named) {
      is_reached_[named->second] = true;
      add_words(words, catalogue().entries[named->second].text);
    }
  }
}

std::optional<std::string> LeanStandIns::text_of(std::string_view path) const {
  const EmbeddedFile* const file = find_embedded(path);
  if (file == nullptr || !is_heavy(file->name)) return std::nullopt;
  std::string text;
  const char* rest = file->content.data();
  for (std::size_t i = 0; i < is_reached_.size(); ++i) {
    const Catalogue::Entry& entry = catalogue().entries[i];
    if (entry.file != file || is_reached_[i]) continue;
    text.append(rest, &entry.text.front()).append(std::ranges::count(entry.text, '\n'), '\n');
    rest = entry.text.data() + entry.text.size();
  }
  return text.append(rest, file->content.data() + file->content.size());
}

}  // namespace gpukern
