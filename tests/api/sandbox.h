// The tests of this folder use the shared library as an application does, through its public headers alone.
#pragma once

#include <doctest/doctest.h>
#include <gpukern/gpukern.hpp>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

// The working folder and the cache of one test.
class Sandbox {
 public:
  Sandbox() {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
    std::filesystem::current_path(folder_);
    settings.set("cache-dir", "cache");
  }
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() {
    std::error_code ignored;
    std::filesystem::current_path("/", ignored);
    std::filesystem::remove_all(folder_, ignored);
  }

  static void write(const std::string& path, const std::string& text) { std::ofstream(path) << text; }

  static std::string read(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // What the tool prints. It must succeed.
  static std::string tool(const std::string& arguments) {
    const auto program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../bin/gpukern";
    setenv("TOOL", program.c_str(), 1);
    // NOLINTNEXTLINE(bugprone-command-processor): the arguments are the tests' own.
    REQUIRE(std::system(("\"$TOOL\" -q --cache-dir cache " + arguments + " > printed").c_str()) == 0);
    return read("printed");
  }

  static std::string kernel(const std::string& value) {
    return "extern \"C\" __global__ void k(int* out) { *out = " + value + "; }\n";
  }

  static gpukern::Request request_for(const std::string& source) {
    return gpukern::Request().add_source("k.cu", source);
  }

  gpukern::Settings settings;

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "gpukern-XXXXXX";
};

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <typename Work>
void check_fails(gpukern_status status, const std::string& phrase, Work work) {
  try {
    work();
    FAIL_CHECK("no error about " << phrase);
  } catch (const gpukern::Error& error) {
    CHECK_MESSAGE((error.status() == status && has(error.what(), phrase)), error.status(), ": ",
                  std::string(error.what()));
  }
}
