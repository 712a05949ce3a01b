#include <algorithm>

#include "sandbox.h"

using namespace gpukern;

namespace {

constexpr const char* kOp = "#include \"scale.h\"\n__device__ int op(int x) { return SCALE * x; }";

Request caller() { return Sandbox::request_for("__device__ int op(int);\n" + Sandbox::kernel("op(*out)")); }

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "a request with units is linked as the tool links it, and follows their headers") {
  write("scale.h", "#define SCALE 4711");
  write("op.cu", kOp);
  const Cache cache(settings);
  const Request request = caller().add_unit("op.cu").set_lto();
  CHECK(has(cache.get(request, "compute_80").image(), ", 4711;"));
  CHECK(cache.get(caller().add_unit("op.cu", kOp).set_lto(), "compute_80").was_hit());
  write("scale.h", "#define SCALE 4712");
  const Result edited = cache.get(request, "compute_80");
  CHECK((has(edited.image(), ", 4712;") && has(edited.reason(), "scale.h changed")));

  tool("compile op.cu --arch 80 --emit ltoir -rdc=true");
  CHECK(cache.get(caller().add_unit("any.ltoir", read("op.ltoir")).set_lto(), "compute_80").was_hit());
  CHECK_FALSE(cache.get(Request(request).add_link_option("-O0"), "compute_80").was_hit());
  check_fails(GPUKERN_ERROR_KERNEL, "op(int) is used in k.cu", [&] { cache.get(caller().set_lto(), "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "it is empty", [] { caller().add_unit("op.cubin", ""); });
}

TEST_CASE_FIXTURE(Sandbox, "GPUKERN_RECORD records a link with its units") {
  write("scale.h", "#define SCALE 3");
  write("other.cu", "__device__ void other() {}");
  tool("compile other.cu -rdc=true");
  const Request request = caller().add_unit("op.cu", kOp).add_unit("other.ptx").set_lto();
  setenv("GPUKERN_RECORD", "app.jsonl", 1);
  Cache(settings).get(request, "sm_80");
  unsetenv("GPUKERN_RECORD");
  CHECK(std::ranges::count(read("app.jsonl"), '\n') == 4);

  CHECK(has(tool("warm app.jsonl --arch 90 --json"), "\"compiled\":1,"));
  settings.set("no-compile", "1");
  CHECK(Cache(settings).get(request, "sm_90").was_hit());
}
