#include <algorithm>

#include "sandbox.h"

using namespace gpukern;

TEST_CASE_FIXTURE(Sandbox, "GPUKERN_RECORD records each request once, for warm to replay") {
  std::filesystem::create_directory("include");
  write("include/h.h", "#define H 1");
  Request request = request_for("#include <h.h>\n#include \"m.h\"\n" + kernel("H + M + W + $N$"));
  request.add_header("m.h", "#define M 2").add_option("-Iinclude").add_define("W").set("N", 3);
  setenv("GPUKERN_RECORD", "app.jsonl", 1);
  const Cache recording(settings);
  CHECK_FALSE(recording.get(request, "sm_80").was_hit());
  unsetenv("GPUKERN_RECORD");
  CHECK(recording.get(request, "sm_80").was_hit());
  recording.get(Request(request).set("N", 4), "sm_80");
  CHECK(std::ranges::count(read("app.jsonl"), '\n') == 2);

  tool("warm app.jsonl --arch 90 -o app.gpkb");
  settings.set("no-compile", "1");
  CHECK(Cache(settings).get(request, "sm_90").was_hit());
  CHECK(Cache(settings).get(Request(request).set("N", 4), "compute_90").was_hit());
  CHECK(has(tool("inspect app.gpkb --set N=4 --json"), "\"N\":\"4\""));
}
