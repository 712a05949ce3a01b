#include "engine/vetting.h"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "cubin/resources.h"
#include "nvrtc/default_includes.h"
#include "nvrtc/references.h"
#include "util/lexer.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Tells whether some names could have been used by a program, even pasted together from pieces. It errs towards yes.
class NameSearch {
 public:
  explicit NameSearch(std::span<const std::string_view> names) : names_(names.begin(), names.end()) {}

  void add_name(std::string_view name) { names_.push_back(name); }
  void allow_pasting() { may_paste_ = true; }

  void read(std::string_view text) {
    const std::string joined = replace_all(text, "\\\n", "");
    if (contains(joined, "##") || contains(joined, "%:%:")) allow_pasting();
    Lexer lexer(joined);
    while (const auto token = lexer.next()) {
      const auto has_it = [&](std::string_view name) { return contains(name, token->text); };
      if (token->kind == TokenKind::identifier && std::ranges::any_of(names_, has_it)) pieces_.emplace(token->text);
    }
  }

  bool finds_any() const {
    return std::ranges::any_of(
        names_, [&](std::string_view name) { return may_paste_ ? is_made_of_pieces(name) : pieces_.contains(name); });
  }

 private:
  bool is_made_of_pieces(std::string_view rest) const {
    return rest.empty() || std::ranges::any_of(pieces_, [&](const std::string& piece) {
             return rest.starts_with(piece) && is_made_of_pieces(rest.substr(piece.size()));
           });
  }

  std::vector<std::string_view> names_;
  std::set<std::string, std::less<>> pieces_;
  bool may_paste_ = false;
};

// The release looked for these names only as whole words, and not in a header that passed for NVIDIA's.
bool may_use_clock_or_hidden_path(const Vetting::Subject& subject, const FileSystem& files) {
  const Request& request = subject.request;
  NameSearch search(kClockNames);
  if (request.verbatim && (!request.include_folders.empty() || request.verbatim->masks_name)) {
    for (const std::string_view name : kPathNames) search.add_name(name);
    search.add_name("source_location");
    search.add_name("__assertfail");  // A macro of this name could measure the path that assert passes on.
  }
  search.read(request.source);
  for (const Header& header : request.headers) search.read(header.text);
  for (const std::string& option : request.options) {
    if (!contains(option, Roots::kHiddenPrefix)) search.read(option.substr(option.starts_with("-D") ? 2 : 0));
  }
  for (const std::string& name : request.name_expressions) search.read(name);
  for (const Dependency& dependency : subject.dependencies) {
    if (dependency.kind != PathKind::file) continue;
    const std::string path = subject.roots.real_path(dependency.path);
    // A call names the toolkit's folders itself.
    if (Roots::is_in_toolkit(dependency.path) ||
        (subject.toolchain != nullptr && lies_in_any(subject.toolchain->installation.default_includes, path))) {
      search.allow_pasting();
    } else {
      search.read(files.read(path).text);
    }
  }
  return search.finds_any();
}

bool gives_lto_ir(const Request& request) {
  return request.target.output == Output::lto_ir || (request.verbatim && request.verbatim->lto);
}

// What tells one release of NVRTC from another in its output: a comment in PTX, and the versions that LTO IR starts
// with.
std::string signature_in(const Artifact& sample) {
  constexpr std::size_t version_bytes = 12;
  if (sample.ptx.empty()) return sample.cubin.substr(0, version_bytes);
  const std::size_t start = std::min(sample.ptx.find("Cuda compilation tools, "), sample.ptx.size());
  return sample.ptx.substr(start, sample.ptx.find('\n', start) - start);
}

}  // namespace

bool is_marked(const Dependencies& dependencies) {
  return !dependencies.empty() && dependencies.back().kind == PathKind::mark;
}

Dependencies marked(Dependencies dependencies) {
  dependencies.push_back({.kind = PathKind::mark});
  return dependencies;
}

std::string Vetting::doubt_about(const Subject& subject, Artifact& artifact) {
  if (may_use_clock_or_hidden_path(subject, files_)) return "it may hold a wrong date or path";
  if (subject.toolchain != nullptr && !is_from(*subject.toolchain, subject.request, artifact)) {
    return "it may be from another NVRTC";
  }
  const bool has_figures = !subject.request.verbatim && subject.request.target.output == Output::cubin;
  if (!has_figures) return "";
  correct_resources(artifact, release_number(subject.compiler_version));
  const auto is_measured = [](const Kernel& kernel) { return kernel.resources.has_value(); };
  return std::ranges::all_of(artifact.kernels, is_measured) ? "" : "its resource figures may be wrong";
}

// If NVRTC's file was replaced under a running program, the release stored the new one's code as the old one's.
bool Vetting::is_from(const Toolchain& toolchain, const Request& request, const Artifact& artifact) {
  Request sample{.program_name = "empty.cu", .source_folder = "/", .default_includes = false};
  sample.target = gives_lto_ir(request) ? Target{request.target.arch, Output::lto_ir}
                                        : Target{{toolchain.capabilities.archs.at(0)}, Output::ptx};
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = signatures_.try_emplace({toolchain.installation.identity, sample.target});
  std::string& signature = entry->second;
  if (is_new) {
    signature = signature_in(compiler_.compile(sample, Roots(sample, {}, Roots::Naming::hidden), toolchain).artifact);
  }
  return !signature.empty() && (contains(artifact.ptx, signature) || contains(artifact.cubin, signature));
}

}  // namespace gpukern
