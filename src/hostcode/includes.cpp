#include "hostcode/includes.h"

#include <fmt/core.h>

#include "base/lexer.h"
#include "base/paths.h"
#include "base/strings.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

// These need the host's own headers, or say #error under NVRTC.
bool is_host_library(std::string_view name) {
  if (consume_prefix(name, "thrust/")) {
    return !is_among(name, {"complex.h", "functional.h", "pair.h", "swap.h", "tuple.h", "version.h"});
  }
  return name.starts_with("cub/device/") || name.starts_with("nvtx3/") || name.starts_with("nvToolsExt") ||
         (name.starts_with("cuda_") && name.ends_with("_interop.h")) ||
         is_among(name, {"cub/util_allocator.cuh", "cudaEGL.h", "cudaGL.h", "cudaVDPAU.h"});
}

// What to put in the place of the directive from `include` to the end of `header`; nothing to leave it.
std::optional<std::string> replacement_for(std::string_view header) {
  const std::string_view name = header.substr(1, header.size() - 2);
  if (is_host_library(name)) return "";
  if (header[0] == '"' || name.starts_with('/') || contains(name, "\"") || contains(name, "\\")) return std::nullopt;
  return fmt::format("include <{}/{}>", kOptionalFolder, name);
}

// The <name> or "name" that `text` starts with; empty if there is none on that line.
std::string_view header_at(std::string_view text) {
  if (!text.starts_with('<') && !text.starts_with('"')) return {};
  const std::size_t end = text.find_first_of(text[0] == '<' ? ">\n" : "\"\n", 1);
  return end == std::string_view::npos || text[end] == '\n' || end == 1 ? "" : text.substr(0, end + 1);
}

}  // namespace

std::string relax_includes(std::string_view text) {
  std::string relaxed;
  const char* copied = text.data();
  std::vector<std::string_view> line;
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (token->kind == TokenKind::newline) line.clear();
    if (token->kind == TokenKind::newline || token->kind == TokenKind::comment || line.size() > 2) continue;
    line.push_back(token->text);
    if (line.size() < 3 || line[0] != "#" || line[1] != "include") continue;

    const std::string_view header = header_at(text.substr(token->text.data() - text.data()));
    const auto replacement = header.empty() ? std::nullopt : replacement_for(header);
    if (!replacement || line[1].data() < copied) continue;
    relaxed.append(copied, &line[1].front());
    for (auto breaks = std::count(&line[1].front(), &header.front(), '\n'); breaks > 0; --breaks) relaxed += "\\\n";
    relaxed += *replacement;
    copied = header.data() + header.size();
  }
  return relaxed.append(copied, text.data() + text.size());
}

std::optional<std::string> optional_header(std::string_view path) {
  const auto name = path_below(kOptionalFolder, path);
  if (!name) return std::nullopt;
  const std::string notice = is_host_header(*name) ? "" : fmt::format("#pragma {} \"{}\"", kMissingHeaderPragma, *name);
  return fmt::format("#if __has_include(<{0}>)\n#include <{0}>\n#else\n{1}\n#endif\n", *name, notice);
}

bool is_host_header(std::string_view name) {
  const std::size_t end = name.find_first_of("/.");
  if (end == std::string_view::npos || is_host_library(name)) return true;
  const std::string_view stem = name.substr(0, end);
  if (name[end] == '/') return is_among(stem, {"arpa", "bits", "linux", "netinet", "sys"});
  return name.substr(end) == ".h" &&
         is_among(stem, {"complex", "ctype",  "dirent", "dlfcn",   "errno",   "fcntl",   "fenv",  "getopt",
                         "libgen",  "locale", "malloc", "omp",     "poll",    "pthread", "sched", "semaphore",
                         "setjmp",  "signal", "spawn",  "strings", "termios", "unistd",  "wchar", "wctype"});
}

}  // namespace gpukern::hostcode
