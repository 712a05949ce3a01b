// Against a file system in memory, whose clock the test sets. tests/cache/test_exact_cache.py uses the real one.
#include "cache/dependencies/checker.h"

#include <doctest/doctest.h>

#include <map>

#include "cache/dependencies/recorder.h"

namespace gpukern {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

struct MemoryFileSystem : FileSystem {
  PathStatus status(const std::string& path) const override {
    ++looks;
    return paths.contains(path) ? paths.at(path).status : PathStatus{};
  }
  PathContent read(const std::string& path) const override {
    ++reads;
    return paths.contains(path) ? paths.at(path) : PathContent{};
  }
  bool arm_stamp(const std::string& /*path*/) const override { return can_arm; }
  bool has_no_entry(const std::string& path) const override { return !paths.contains(path); }
  std::int64_t now_ns() const override { return now; }

  std::map<std::string, PathContent> paths{
      {"/src", {{PathKind::folder}}},
      {"/src/a.h", {{PathKind::file, {.inode = 1, .changed_ns = 100 * kSecond}}, "old"}}};
  std::int64_t now = 100 * kSecond;
  bool can_arm = true;
  mutable int looks = 0;
  mutable int reads = 0;
};

struct RecordedCompile {
  RecordedCompile() {
    Recorder recorder(files, roots);
    recorder.look("a.h");
    dependencies = recorder.dependencies();
    files.looks = 0;
    files.reads = 0;
  }

  std::size_t changes() { return Checker(files).changes(dependencies, roots, Reading::forgiving, &memo).size(); }

  MemoryFileSystem files;
  Roots roots{Action{.inputs = {{"k.cu"}}, .source_folder = "/src"}, {}, Roots::Naming::hidden};
  Dependencies dependencies;
  StampMemo memo;
};

}  // namespace

TEST_CASE_FIXTURE(RecordedCompile, "a settled file is read once, and then known by its stamp") {
  files.now += 10 * kSecond;
  CHECK(changes() + changes() == 0);
  CHECK(files.reads == 1);

  files.paths["/src/a.h"].text = "new";
  files.paths["/src/a.h"].status.stamp.changed_ns = files.now;
  CHECK(changes() == 1);
}

TEST_CASE_FIXTURE(RecordedCompile, "an edit within one tick of the clock is still seen") {
  SUBCASE("the file was just written") {}
  SUBCASE("the clock has jumped back") { files.now -= 50 * kSecond; }
  SUBCASE("the file system keeps no times") { files.paths["/src/a.h"].status.stamp.changed_ns = 0; }
  SUBCASE("a mapping may edit it unseen") {
    files.now += 10 * kSecond;
    files.can_arm = false;
  }
  CHECK(changes() == 0);
  files.paths["/src/a.h"].text = "new";
  CHECK(changes() == 1);
}

TEST_CASE_FIXTURE(RecordedCompile, "one checker looks at a file once") {
  Checker checker(files);
  for (int i = 0; i < 3; ++i) CHECK(checker.changes(dependencies, roots).empty());
  CHECK(files.looks == 2);  // The header, and the name of the program.
  CHECK(files.reads == 1);
}

TEST_CASE_FIXTURE(RecordedCompile, "a header edited during a compile is recorded as it was compiled") {
  Recorder recorder(files, roots);
  recorder.look("a.h");
  files.paths["/src/a.h"].text = "new";
  CHECK(recorder.look("a.h").text == "old");
  CHECK(recorder.dependencies() == dependencies);
  CHECK(changes() == 1);
}

TEST_CASE_FIXTURE(RecordedCompile, "a missing path is known by the stamp of its folder, once that has settled") {
  files.paths["/src"].status.stamp = {.inode = 2, .changed_ns = files.now};
  dependencies = {{"src/absent.h", PathKind::missing}};
  const auto looks_of_a_check = [&] {
    files.looks = 0;
    CHECK(changes() == 0);
    return files.looks;
  };
  CHECK(looks_of_a_check() + looks_of_a_check() == 4);
  files.now += 10 * kSecond;
  CHECK(looks_of_a_check() + looks_of_a_check() == 2);

  files.paths["/src/absent.h"] = {{PathKind::file}};
  files.paths["/src"].status.stamp.changed_ns = files.now;
  CHECK(changes() == 1);
}

}  // namespace gpukern
