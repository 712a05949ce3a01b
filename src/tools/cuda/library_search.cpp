#include "tools/cuda/library_search.h"

#include <fmt/core.h>

#include <array>

#include "base/files.h"
#include "base/paths.h"
#include "base/strings.h"

namespace gpukern {
namespace {

// Where toolkits, conda prefixes and Python environments keep their libraries.
constexpr std::array kLayouts{"lib64/", "lib/", "", "targets/*/lib/", "lib/python3*/*-packages/nvidia/*/lib/"};

std::vector<std::string> folders_in(const char* variable) {
  std::vector<std::string> folders;
  const std::string list = environment_variable(variable);
  for (const std::string_view folder : split(list, ":")) {
    // A relative entry would load a library from wherever the tool happens to be run.
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

std::string data_folder() {
  const std::string home = environment_variable("HOME");
  std::string data = environment_variable("XDG_DATA_HOME");
  if (data.starts_with('/')) return data;
  return home.empty() ? "" : join_path(home, ".local/share");
}

}  // namespace

LibrarySearch::LibrarySearch(const std::vector<std::string>& places) : named_(!places.empty()) {
  for (const std::string& place : places) places_.push_back({place});
  if (named_) return;

  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "LD_LIBRARY_PATH"}) {
    for (const std::string& folder : folders_in(variable)) places_.push_back({folder});
  }
  places_.insert(places_.end(), {{"/usr/local/cuda"}, {"/usr/local", "cuda-*"}, {"/opt/cuda"}});
  // The prefixes of the programs on the PATH: another toolkit, or the Python environment in use.
  for (const std::string& folder : folders_in("PATH")) {
    if (file_name_of(folder) == "bin" && folder != "/bin") places_.push_back({folder_of(folder)});
  }
  places_.insert(places_.end(), {{"/usr/lib", "*-linux-gnu"}, {"/usr"}, {"/usr/local"}});
  for (const std::string& home : folders_in("HOME")) places_.push_back({join_path(home, ".local")});
  if (const std::string data = data_folder(); !data.empty()) places_.push_back({data, "gpukern/cuda-*"});
}

LibrarySearch LibrarySearch::for_library(std::string stem) {
  LibrarySearch search({});
  search.stem_ = std::move(stem);
  return search;
}

std::optional<std::string> LibrarySearch::next() {
  while (found_.empty()) {
    if (!layouts_.empty()) {
      search_next_layout();
      continue;
    }
    if (named_ && barren_) {
      throw Error(ErrorKind::machine, fmt::format("there is no NVRTC at {}", *barren_),
                  "give --nvrtc or GPUKERN_NVRTC a libnvrtc.so or the folder of a CUDA toolkit, or leave both out to "
                  "search the usual places");
    }
    if (places_.empty()) return std::nullopt;
    barren_ = places_.front().folder;
    enter(places_.front());
    places_.pop_front();
  }
  barren_.reset();
  std::string library = std::move(found_.front());
  found_.pop_front();
  return library;
}

void LibrarySearch::enter(const Place& place) {
  if (!place.pattern.empty()) {
    for (const std::string& folder : matching_paths(place.folder, place.pattern)) enter({folder});
  } else if (is_folder(place.folder)) {
    // libnvrtc.alt.so is another build, and matches none of these.
    for (const char* layout : kLayouts) layouts_.push_back({place.folder, layout + stem_ + ".so*"});
  } else if (named_ && is_regular_file(place.folder)) {
    found_.push_back(place.folder);
  }
}

void LibrarySearch::search_next_layout() {
  for (const std::string& library : matching_paths(layouts_.front().folder, layouts_.front().pattern)) {
    if (is_regular_file(library)) found_.push_back(library);
  }
  layouts_.pop_front();
}

}  // namespace gpukern
