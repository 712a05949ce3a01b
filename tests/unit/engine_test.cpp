// Against a compiler and a storage in memory. The suites of tests/cli use the real ones.
#include "engine/engine.h"

#include <doctest/doctest.h>

#include <map>

namespace gpukern {
namespace {

struct MemoryStorage : Storage {
  std::optional<std::string> get(Shelf shelf, const Digest& name) const override {
    return files.contains({shelf, name}) ? std::optional(files.at({shelf, name})) : std::nullopt;
  }
  void put(Shelf shelf, const Digest& name, std::string_view bytes) override {
    if (writes_left-- <= 0) throw Error(ErrorKind::machine, "the disk is full");
    files[{shelf, name}] = bytes;
  }
  std::vector<StoredFile> list(Shelf /*shelf*/, std::string_view /*hex_prefix*/) const override { return {}; }
  Lock lock(const Digest& /*name*/, Seconds /*patience*/) override { return Lock(); }

  std::map<std::pair<Shelf, Digest>, std::string> files;
  int writes_left = 1000;
};

struct EchoingCompiler : Compiler {
  std::vector<const Toolchain*> toolchains() override {
    return is_present ? std::vector{toolchain_for({}, kAnyRelease)} : std::vector<const Toolchain*>{};
  }
  const Toolchain* toolchain_for(Arch /*arch*/, int /*newest_release*/) override {
    return is_present ? &toolchain : nullptr;
  }
  Compilation compile(const Request& request, const Roots& /*roots*/, const Toolchain& /*toolchain*/) override {
    return {.artifact = {.ptx = "ptx " + request.source,
                         .cubin = request.target.output == Output::cubin ? "cubin" : "",
                         .kernels = {{"k"}}},
            .dependencies = dependencies};
  }

  Toolchain toolchain{.capabilities = {13, 0, {80}, true}};
  Dependencies dependencies;
  bool is_present = true;
};

struct EngineInMemory {
  Settings settings;
  EchoingCompiler compiler;
  MemoryStorage storage;
  Cache cache{storage, Cache::Notes::kept};
  RealFileSystem files;
  std::vector<std::string> warned;
  Warnings warnings{[this](const std::string& text) { warned.push_back(text); }};
  Engine engine{settings, compiler, cache, files, warnings};
  Request request{.source = "code", .target = {{80}, Output::cubin}, .source_folder = "/nowhere"};
};

}  // namespace

TEST_CASE("a write that fails at any point leaves the right code and one warning") {
  for (int writes = 0; writes < 5; ++writes) {
    EngineInMemory fixture;
    fixture.storage.writes_left = writes;
    for (int round = 0; round < 2; ++round) {
      const Result result = fixture.engine.get(fixture.request);
      CHECK(result.status == Status::compiled);
      CHECK(result.image() == "cubin");
    }
    CHECK(fixture.warned.size() == 1);
  }
}

TEST_CASE_FIXTURE(EngineInMemory, "warming a cubin again restores its lost PTX entry") {
  settings.cubins_with_ptx = true;
  engine.get(request);
  storage.files.erase({Shelf::entries, Keys::of(request).ptx});
  CHECK(engine.get(request).status == Status::compiled);

  request.target.output = Output::ptx;
  const Result result = engine.get(request);
  CHECK(result.status == Status::hit);
  CHECK(result.artifact.cubin.empty());
}

TEST_CASE_FIXTURE(EngineInMemory, "with no compiler, only the request's own headers must match") {
  compiler.dependencies = {{"T0/cuda_fp16.h", PathKind::file}};
  engine.get(request);
  compiler.is_present = false;
  CHECK(engine.get(request).status == Status::hit);

  compiler.is_present = true;
  compiler.dependencies.push_back({"src/own.h", PathKind::file});
  request.source = "other code";
  engine.get(request);
  compiler.is_present = false;
  CHECK_THROWS_WITH_AS(engine.get(request), "no usable NVRTC was found", Error);
}

}  // namespace gpukern
