#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace gpukern {

// Finds NVRTC, or another of CUDA's libraries, in order of preference. It looks no further than it is asked to, since a
// cache hit usually needs only the first. One library may be found under several names.
class LibrarySearch {
 public:
  // Searches for NVRTC. If there are `places`, which are library files or toolkit folders, it looks nowhere else.
  explicit LibrarySearch(const std::vector<std::string>& places);

  // Returns a search of the usual places for another of CUDA's libraries, such as "libnvfatbin".
  static LibrarySearch for_library(std::string stem);

  // Returns the path of the next library, or nothing once all are found. Throws a machine error on reaching a named
  // place that holds no NVRTC.
  std::optional<std::string> next();

  bool places_were_named() const { return named_; }

 private:
  struct Place {
    std::string folder;
    std::string pattern;  // If not empty, the places are what this matches in the folder.
  };

  void enter(const Place& place);
  void search_next_layout();

  std::string stem_ = "libnvrtc";
  bool named_;
  std::deque<Place> places_;
  std::deque<Place> layouts_;  // These are still to be searched in the current place.
  std::deque<std::string> found_;
  std::optional<std::string> barren_;  // This is the current place, until a library is found in it.
};

}  // namespace gpukern
