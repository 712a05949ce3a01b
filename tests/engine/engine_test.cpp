// Against a tool and a storage in memory. The Python tests use the real ones.
#include "engine/engine.h"

#include <doctest/doctest.h>

#include <map>

namespace gpukern {
namespace {

struct MemoryStorage : Storage {
  std::optional<std::string> get(Section section, const Digest& name) const override {
    return files.contains({section, name}) ? std::optional(files.at({section, name})) : std::nullopt;
  }
  void put(Section section, const Digest& name, std::string_view bytes) override {
    if (writes_left-- <= 0) throw Error(ErrorKind::machine, "the disk is full");
    files[{section, name}] = bytes;
  }
  std::vector<StoredFile> list(Section /*section*/, std::string_view /*hex_prefix*/) const override { return {}; }
  Lock lock(const Digest& /*name*/, Seconds /*patience*/) override { return Lock(); }

  std::map<std::pair<Section, Digest>, std::string> files;
  int writes_left = 1000;
};

// A tool of no vendor, whose image repeats its program. An action for a cubin has PTX as its by-product.
struct EchoingTool : Tool, Toolchains {
  std::string_view name() const override { return "Echo"; }
  std::vector<const Toolchain*> all() override {
    return is_present ? std::vector{find({}, kAnyRelease)} : std::vector<const Toolchain*>{};
  }
  const Toolchain* find(Arch /*arch*/, int /*newest_release*/) override { return is_present ? &toolchain : nullptr; }
  Error cannot_build(Arch /*arch*/) override { return none_found(); }
  Error none_found() const override { return {ErrorKind::machine, "no usable Echo was found"}; }

  Toolchains& toolchains() override { return *this; }
  Keys keys_of(const Action& action) const override {
    const auto key_of = [&](OutputKind kind) { return digest_of_fields(action.inputs, action.target.arch, kind); };
    Keys keys{key_of(action.target.output)};
    if (action.target.output == OutputKind::cubin) keys.by_products = {{OutputKind::ptx, key_of(OutputKind::ptx)}};
    return keys;
  }
  Outcome run(const Action& action, const Roots& /*roots*/, const Toolchain& /*toolchain*/) override {
    ++runs;
    const auto output_for = [&](OutputKind kind) {
      return Output{
          .kind = kind, .image = std::string(noun_of(kind)) + " " + action.program().content, .kernels = kernels};
    };
    Outcome outcome{.output = output_for(action.target.output),
                    .dependencies = std::make_shared<const Dependencies>(dependencies),
                    .uncacheable = uncacheable};
    if (action.target.output == OutputKind::cubin) outcome.by_products = {output_for(OutputKind::ptx)};
    return outcome;
  }
  Description describe(const Action& action) const override {
    const auto& [program, content] = action.program();
    return {.program = program, .facts = {{Fact::Topic::file, program, Digest::of(content)}}};
  }
  Review review(const Action& /*action*/, const Roots& /*roots*/, const Outcome& /*outcome*/) const override {
    return {};
  }

  Toolchain toolchain{.release = 13000, .is_observable = true};
  std::vector<Kernel> kernels{{"k"}};
  Dependencies dependencies;
  std::optional<Uncacheable> uncacheable;
  bool is_present = true;
  int runs = 0;
};

struct EngineInMemory {
  ActionResult get() {
    FileView view(files, cache, /*writes_memos=*/false);
    return Engine(policy, caches, publisher).get(tool, action, view);
  }

  CacheSettings settings;
  Engine::Policy policy;
  EchoingTool tool;
  MemoryStorage storage;
  Cache cache{storage, Cache::Notes::kept};
  Caches caches{settings, cache};
  RealFileSystem files;
  std::vector<std::string> warned;
  Warnings warnings{[this](const std::string& text) { warned.push_back(text); }};
  Publisher publisher{caches, warnings};
  Action action{.inputs = {{"k.cu", "code"}}, .target = {{80}, OutputKind::cubin}, .source_folder = "/nowhere"};
};

}  // namespace

TEST_CASE("a write that fails at any point leaves the right code and one warning") {
  for (int writes = 0; writes < 5; ++writes) {
    EngineInMemory fixture;
    fixture.storage.writes_left = writes;
    for (int round = 0; round < 2; ++round) {
      const ActionResult result = fixture.get();
      CHECK(result.status == Status::compiled);
      CHECK(result.output.image == "cubin code");
    }
    CHECK(fixture.warned.size() == 1);
  }
}

TEST_CASE_FIXTURE(EngineInMemory, "warming a cubin again restores its lost PTX entry") {
  policy.needs_by_products = true;
  get();
  storage.files.erase({Section::entries, tool.keys_of(action).shared()});
  CHECK(get().status == Status::compiled);

  action.target.output = OutputKind::ptx;
  const ActionResult result = get();
  CHECK(result.status == Status::hit);
  CHECK(result.output.image == "PTX code");
  CHECK(result.image_of(OutputKind::cubin).empty());
}

TEST_CASE_FIXTURE(EngineInMemory, "with no compiler, only the action's own headers must match") {
  tool.dependencies = {{"T0/cuda_fp16.h", PathKind::file}};
  get();
  tool.is_present = false;
  CHECK(get().status == Status::hit);

  tool.is_present = true;
  tool.dependencies.push_back({"src/own.h", PathKind::file});
  action.inputs[0].content = "other code";
  get();
  tool.is_present = false;
  CHECK_THROWS_WITH_AS(get(), "no usable Echo was found", Error);
}

TEST_CASE_FIXTURE(EngineInMemory, "an outcome that must not be cached leaves nothing behind") {
  tool.uncacheable = {"it holds the time"};
  CHECK(get().reason == "it cannot be cached: it holds the time");
  CHECK(get().status == Status::compiled);
  CHECK(storage.files.empty());
}

TEST_CASE_FIXTURE(EngineInMemory, "a second vendor's targets and figures go through the cache as they are") {
  tool.kernels[0].resources = Resources{.registers = 24, .others = {{"scalar_registers", 16}}};
  action.target = *Target::parse("gfx942:xnack-");
  CHECK(get().reason == "k.cu has not been compiled into this cache for gfx942:xnack-");

  const ActionResult hit = get();
  CHECK(hit.status == Status::hit);
  CHECK(hit.output == Output{.kind = OutputKind::code_object, .image = "code object code", .kernels = tool.kernels});
  CHECK(cache.read_entry(hit.keys.output)->target.name() == "gfx942:xnack-");

  action.inputs[0].content = "other code";
  CHECK(get().reason == "k.cu changed");
  action.target = *Target::parse("gfx942:xnack+");
  CHECK(get().status == Status::compiled);
  CHECK(tool.runs == 3);
}

}  // namespace gpukern
