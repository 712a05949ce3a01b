#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/result.h"
#include "store/cache.h"

namespace gpukern {

// A result in the form in which a cache keeps it.
struct StoredForm {
  struct Addition {
    Digest key;
    Entry entry;  // With one candidate.
  };

  explicit StoredForm(const Result& result);

  std::vector<Addition> additions;      // One for each image, the PTX first.
  std::map<Digest, std::string> blobs;  // The content of those that they name.
};

// Makes each image of the result a candidate of its key, and writes only what is lacking. Throws a machine error.
void publish(const Result& result, Cache& cache);

}  // namespace gpukern
