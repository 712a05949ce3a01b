#include "sandbox.h"

using namespace gpukern;

TEST_CASE_FIXTURE(Sandbox, "a request from strings has the key of the same command line") {
  const std::string source =
      "#include \"h.h\"\ntemplate <class T> __global__ void g(T* p) {\n"
      "  const int a[2][2] = $A$; const double f[] = $F$; *p = a[p[1]][W] * f[H] + $N$;\n}";
  write("g.cu", source);
  write("h.h", "#define H 1");
  const std::string printed = tool(
      "warm g.cu --header h.h=h.h --set 'A={{1, 2}, {3, -4}}' --set 'F={0.1, 2.0}' --set N=5 -DW --fmad=false "
      "--opt basic --name 'g<int>' --no-default-includes --arch sm_80 --json");
  std::filesystem::remove("g.cu");
  std::filesystem::remove("h.h");

  Request request;
  request.add_source("g.cu", "\xef\xbb\xbf" + source)
      .add_header("h.h", "#define H 1")
      .add_option("-fmad")
      .add_option("false");
  request.set_int_array("A", {1, 2, 3, -4}, {2, 2}).set_float_array("F", {0.1, 2}).set("N", 4).set("N", 5);
  request.add_define("W").add_name("g<int>").set_opt("basic").set_default_includes(false);
  const Result result = Cache(settings).get(request, "sm_80");
  CHECK(result.was_hit());
  CHECK(has(printed, result.key()));
  CHECK(result.image().starts_with("\177ELF"));
  CHECK(result.kernel_symbols() == std::vector{result.lowered_name("g<int>")});
  CHECK(has(printed, "\"registers\":" + std::to_string(result.resource("g<int>", GPUKERN_RESOURCE_REGISTERS))));
  CHECK(result.resource("g<int>", GPUKERN_RESOURCE_PARAMETER_BYTES) == 8);
}

TEST_CASE_FIXTURE(Sandbox, "a manifest's kernel needs values that leave one variant") {
  write("k.cu", kernel("$W$ * 1000 + $H$"));
  write("m.json", R"({"kernels": [{"name": "k", "sources": ["k.cu"], "arch": "80-90",
                      "params": {"W": {"values": [1, 2], "range": [1, 8]}, "H": {"expr": "W * 2"}}}]})");
  tool("warm m.json --arch 80");
  const Cache cache(settings);
  const Request family = Request::from_manifest("m.json");
  CHECK(cache.get(Request(family).set("W", 2), "8.0").was_hit());
  CHECK(cache.get(Request(family).set("W", 2), "sm_80").param("H") == "4");
  CHECK(has(cache.get(Request(family).set("W", 7), "compute_80").image(), "7014"));

  check_fails(GPUKERN_ERROR_INPUT, "set W", [&] { cache.get(family, "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "outside its range", [&] { cache.get(Request(family).set("W", 9), "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "X is unused", [&] { cache.get(Request(family).set("X", 1), "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "not built for sm_75", [&] { cache.get(Request(family).set("W", 1), "sm_75"); });
  check_fails(GPUKERN_ERROR_INPUT, "no kernel called 'j'", [&] { Request::from_manifest("m.json", "j"); });
}

TEST_CASE_FIXTURE(Sandbox, "each get sees the headers as they are now, and is counted and logged") {
  std::vector<std::string> lines;
  const Cache cache(settings.set_log([&](gpukern_log_level, std::string_view line) { lines.emplace_back(line); }));
  const Request request = request_for("#include \"v.h\"\n" + kernel("V"));
  for (const std::string value : {"1111", "2222", "1111"}) {
    write("v.h", "#define V " + value);
    CHECK(has(cache.get(request, "compute_80").image(), value));
  }
  CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 2);
  CHECK(cache.counter(GPUKERN_COUNTER_HITS) == 1);
  REQUIRE(lines.size() == 3);
  CHECK(has(lines[1], "v.h changed"));
}

TEST_CASE_FIXTURE(Sandbox, "a failure has its status, its message and its count") {
  const Cache cache(settings);
  check_fails(GPUKERN_ERROR_KERNEL, "k.cu(1): error: identifier \"nobody\"",
              [&] { cache.get(request_for(kernel("nobody")), "80"); });
  CHECK(cache.counter(GPUKERN_COUNTER_FAILURES) == 1);
  check_fails(GPUKERN_ERROR_INPUT, "no source", [&] { cache.get(Request(), "80"); });
  check_fails(GPUKERN_ERROR_INPUT, "not one architecture", [&] { cache.get(request_for(""), "all"); });
  check_fails(GPUKERN_ERROR_INPUT, "unknown architecture", [&] { cache.get(request_for(""), "sm_99"); });
  check_fails(GPUKERN_ERROR_INPUT, "UTF-16", [&] { request_for(std::string("a\0b", 3)); });
  check_fails(GPUKERN_ERROR_INPUT, "no setting called", [&] { settings.set("cache", "x"); });

  const Result ptx = cache.get(request_for(kernel("1")), "80");
  check_fails(GPUKERN_ERROR_INPUT, "ask for a cubin", [&] { ptx.resource("k", GPUKERN_RESOURCE_REGISTERS); });
  check_fails(GPUKERN_ERROR_INPUT, "it has k", [&] { ptx.resource("j", GPUKERN_RESOURCE_MAX_THREADS); });
  check_fails(GPUKERN_ERROR_INPUT, "unknown counter", [&] { cache.counter(static_cast<gpukern_counter>(7)); });

  const Cache frozen(settings.set("no-compile", "1"));
  check_fails(GPUKERN_ERROR_MISS, "not in the cache", [&] { frozen.get(request_for(kernel("2")), "80"); });
  CHECK(frozen.counter(GPUKERN_COUNTER_MISSES) == 1);
}

TEST_CASE_FIXTURE(Sandbox, "a bundle answers by name and values, from a file or from memory") {
  write("k.cu", kernel("sizeof($T$) * 1000 + $W$ + $H$") + "__device__ int list[] = $L$;");
  write("m.json",
        R"({"kernels": [{"name": "k", "sources": ["k.cu"], "rows": [{"W": 16, "L": [1, 2]}, {"W": 32, "L": [3]}],
                      "params": {"T": {"type": "dtype", "values": ["f32", "f64"]}, "W": {"type": "int"}, "H": {"expr": "arch"}}}]})");
  tool("warm m.json --arch 80,90 -o app.gpkb --no-cache");
  std::filesystem::remove("k.cu");
  const std::string bytes = read("app.gpkb");
  const Cache cache(settings.set("nvrtc", "/absent"));
  Request request = Request::from_bundle(Bundle("app.gpkb"), "k");
  SUBCASE("from a file") {}
  SUBCASE("from memory") { request = Request::from_bundle(Bundle(bytes.data(), bytes.size()), "k"); }

  CHECK(has(cache.get(Request(request).set("T", "f64").set("W", "0x20"), "compute_90").image(), "8122"));
  CHECK(has(cache.get(Request(request).set("T", "float").set_int_array("L", {1, 2}), "80").image(), "4096"));
  CHECK(cache.get(Request(request).set("T", "f32").set("L", "[3]"), "sm_90").param("H") == "90");
  CHECK(!std::filesystem::exists("cache"));

  check_fails(GPUKERN_ERROR_INPUT, "set T", [&] { cache.get(Request(request).set("W", 16), "sm_80"); });
  check_fails(GPUKERN_ERROR_MISS, "W = 16, 32", [&] { cache.get(Request(request).set("W", 17), "sm_80"); });
  check_fails(GPUKERN_ERROR_MISS, "but not for sm_86", [&] { cache.get(request, "sm_86"); });
  check_fails(GPUKERN_ERROR_INPUT, "no parameter called 'X'",
              [&] { cache.get(Request(request).set("X", 1), "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "no kernel called 'j'",
              [&] { cache.get(Request::from_bundle(Bundle("app.gpkb"), "j"), "sm_80"); });
  check_fails(GPUKERN_ERROR_INPUT, "compiled already", [&] { request.add_option("-G"); });
}

TEST_CASE_FIXTURE(Sandbox, "a bundle with any byte changed, or cut anywhere, gives the right code or an error") {
  write("k.cu", kernel("$W$"));
  tool("warm k.cu --each W=1111,2222 --arch compute_80 -o app.gpkb");
  std::string bytes = read("app.gpkb");
  const Cache cache(settings);
  const auto image = [&](std::size_t size) {
    return std::string(cache.get(Request::from_bundle(Bundle(bytes.data(), size), "k").set("W", 2222), "80").image());
  };
  const std::string expected = image(bytes.size());

  int refusals = 0;
  for (std::size_t place = 0; place < bytes.size(); place += bytes[place] == 0 ? 7 : 1) {
    const auto bit = static_cast<char>(1 << place % 8);
    bytes[place] = static_cast<char>(bytes[place] ^ bit);
    try {
      const bool is_right = image(bytes.size()) == expected;
      REQUIRE(is_right);
    } catch (const Error& error) {
      REQUIRE_MESSAGE(has(error.what(), "damaged"), std::string(error.what()));
      ++refusals;
    }
    bytes[place] = static_cast<char>(bytes[place] ^ bit);
  }
  CHECK(refusals > static_cast<int>(expected.size()));
  for (std::size_t size = 0; size < bytes.size(); size += 512)
    check_fails(GPUKERN_ERROR_INPUT, "damaged", [&] { image(size); });
}

TEST_CASE_FIXTURE(Sandbox, "a relative path starts from the working folder of its own call") {
  std::filesystem::create_directory("other");
  write("v.h", "#define V 1111");
  write("other/v.h", "#define V 2222");
  Request request = request_for("#include <v.h>\n" + kernel("V")).add_define("EARLY");
  std::filesystem::current_path("other");
  CHECK(has(Cache(settings).get(request.add_option("-I."), "80").image(), "2222"));
}
