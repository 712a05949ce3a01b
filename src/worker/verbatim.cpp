#include "worker/verbatim.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "util/paths.h"
#include "util/strings.h"
#include "worker/traces.h"

namespace gpukern {
namespace {

// With these, code can depend on a path and not hold it, as sizeof(__FILE__) does.
constexpr auto kPathWords = std::to_array<std::string_view>(
    {"__FILE__", "__BASE_FILE__", "__FILE_NAME__", "__builtin_FILE", "source_location", "include_next"});

// NVIDIA's libraries only ever pass a path on as a string, which then shows in the PTX.
bool is_nvidias(std::string_view portable_path, std::string_view text) {
  const std::string_view notice = text.substr(0, 2048);
  if (!contains(notice, "NVIDIA") && !contains(notice, "libcu++") && !contains(notice, "LLVM")) return false;
  std::string_view below = portable_path.substr(portable_path.find('/') + 1);
  consume_prefix(below, "cccl/");
  const auto is_top = [&](const char* top) { return below.starts_with(top); };
  return std::ranges::any_of(std::array{"cuda/", "cub/", "thrust/", "nv/", "crt/", "cooperative_groups"}, is_top);
}

bool mentions_paths(const Request& request, const Recorder& recorder) {
  const auto mentions = [](std::string_view text) { return !first_in_code(text, kPathWords).empty(); };
  return mentions(request.source) || std::ranges::any_of(request.headers, mentions, &Header::text) ||
         std::ranges::any_of(request.options, mentions) || std::ranges::any_of(request.name_expressions, mentions) ||
         std::ranges::any_of(recorder.answers(), [&](const auto& read) {
           return !is_nvidias(read.first, read.second.text) && mentions(read.second.text);
         });
}

bool shows_hidden_names(const Job& job, const Recorder& recorder, const Artifact& artifact) {
  const Request& request = job.request;
  if (contains(artifact.ptx, Roots::kHiddenPrefix) || contains(artifact.ptx, as_byte_list(Roots::kHiddenPrefix)) ||
      contains(artifact.ptx, as_byte_list(Verbatim::kNameMask.substr(0, Verbatim::kShortestMask)))) {
    return true;
  }
  return (job.roots.all().size() > 1 || request.verbatim->masks_name) && mentions_paths(request, recorder);
}

// The worker is given a header without its byte-order mark and with line feeds, and NVRTC itself forgives neither.
bool was_mended(const std::string& path) {
  const std::string start = Descriptor::open(path, O_RDONLY | O_NONBLOCK).read_all(4096).value_or("");
  return start.starts_with("\xef\xbb\xbf") || (contains(start, "\r") && !contains(start, "\n"));
}

}  // namespace

void split_log(Artifact& artifact) {
  const std::size_t start = ("\n" + artifact.compiler_log).find("\nptxas");
  if (start == std::string::npos || artifact.cubin.empty()) return;
  artifact.assembler_log = artifact.compiler_log.substr(start);
  artifact.compiler_log.resize(start);
}

std::string find_departure(const Job& job, const Recorder& recorder, const Artifact& artifact) {
  for (const Dependency& dependency : recorder.dependencies()) {
    if (dependency.kind != PathKind::file) continue;
    const std::string path = job.roots.real_path(dependency.path);
    if (job.request.verbatim->is_debug) return "debug information holds the time of " + path;
    if (was_mended(path)) return path + " has a byte-order mark, or lines that end in CR alone";
  }
  return std::string(shows_hidden_names(job, recorder, artifact) ? kShowsHiddenNames : "");
}

}  // namespace gpukern
