// How long it takes to expand a manifest's matrix into requests, at several sizes.
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "base/strings.h"
#include "manifest/manifest.h"
#include "manifest/plan.h"

namespace gpukern {
namespace {

constexpr std::string_view kManifest = R"json({"kernels": [{
  "name": "k", "sources": ["k.cu"], "defines": {"THREADS": "$THREADS$"}, "where": ["THREADS >= 32"],
  "params": {"A": [@A], "B": [@B], "T": {"type": "dtype", "values": ["f32", "f64"]},
             "THREADS": {"expr": "min(1024, ceil_div(A * B, 32) * sizeof(T) * 32)", "multiple_of": 32}}}]})json";

std::string list_up_to(int count) {
  std::string list;
  for (int value = 1; value <= count; ++value) list += fmt::format("{}{}", value > 1 ? "," : "", value);
  return list;
}

void measure(const std::string& folder, int thousands) {
  write_output(folder + "/k.cu", "extern \"C\" __global__ void k($T$* out) { out[$A$] = $B$ + THREADS; }\n");
  write_output(folder + "/gpukern.json",
               replace_all(replace_all(kManifest, "@A", list_up_to(thousands)), "@B", list_up_to(500)));

  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const Plan plan(read_manifest(folder + "/gpukern.json"), [](const Family&) { return std::vector<Target>{{{80}}}; });
  const Seconds expanded = Clock::now() - start;
  for (std::size_t index = 0; index < plan.size(); ++index) plan.request(index);
  const Seconds built = Clock::now() - start;
  fmt::print("{:>9} variants: expanded in {:.3f} s; with every request built, {:.3f} s, or {:.2f} us each\n",
             plan.size(), expanded.count(), built.count(), 1e6 * built.count() / static_cast<double>(plan.size()));
}

}  // namespace
}  // namespace gpukern

int main() {  // NOLINT(bugprone-exception-escape)
  std::string folder = std::filesystem::temp_directory_path() / "gpukern-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  for (const int thousands : {10, 100, 1000}) gpukern::measure(folder, thousands);
  std::filesystem::remove_all(folder);
}
