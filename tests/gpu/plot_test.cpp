#include "gpu/bench/plot.h"

#include <doctest/doctest.h>

#include "base/strings.h"

namespace gpukern {

TEST_CASE("a plot keeps the text of its labels, but for what XML cannot hold") {
  std::vector<Measurement> measurements;
  for (const char* const name : {"Größe", "Grüße", "<a&b>", "c\x01\xff\uFFFFz"})
    measurements.push_back({.op = name, .size = 1024, .bytes = 4096, .timing = Timing{2}});
  const std::string svg = plot_rates({.name = "日本"}, measurements);
  for (const char* const text : {">Größe<", ">Grüße<", ">&#60;a&#38;b&#62;<", ">c\uFFFD\uFFFD\uFFFDz<", " on 日本<"})
    CHECK(contains(svg, text));
}

}  // namespace gpukern
