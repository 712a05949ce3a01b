#include "cli/bench_options.h"

#include <algorithm>

#include "cli/option_values.h"

namespace gpukern {
namespace {

std::string operation_names() { return join({kOperationNames.begin(), kOperationNames.end()}, ", "); }

std::vector<Operation> parse_operations(const std::string& word) {
  const std::string name = word == "variance" ? "var" : word == "stddev" ? "std" : word;
  std::vector<Operation> operations;
  for (const Operation operation : kOperations) {
    if (name == "all" || name == name_of(operation)) operations.push_back(operation);
  }
  if (operations.empty()) throw bad_value("--op", word, "choose from " + operation_names() + " and all");
  return operations;
}

std::vector<ScalarType> parse_types(const std::string& word) {
  if (word == "all") return {kReducibleTypes.begin(), kReducibleTypes.end()};
  const auto type = parse_scalar_type(word);
  if (type && std::ranges::count(kReducibleTypes, *type) > 0) return {*type};
  throw bad_value("--type", word, "choose from " + reducible_type_names() + " and all");
}

Suggester list_of_any(const std::vector<std::string_view>& names) {
  std::vector<std::string> words(names.begin(), names.end());
  words.emplace_back("all");
  return list_of(std::move(words));
}

}  // namespace

std::string reducible_type_names() {
  std::vector<std::string> names;
  std::ranges::transform(kReducibleTypes, std::back_inserter(names),
                         [](ScalarType type) { return std::string(name_of(type)); });
  return join(names, ", ");
}

void BenchOptions::add_to(Command& command) {
  const std::string reductions = "Reductions";
  gpu.add_to(command);
  command.add_options({
      {"--csv", "", "Print CSV instead of a table", store_in(csv)},
      {"--plot", "FILE.svg", "Draw rate against size, with the device's peak", store_in(plot)},
      {"--compare", "OLD.json", "Exit 1 if anything is slower than in an earlier --json, beyond the noise",
       store_in(compare)},
      {"--op", "LIST", operation_names() + " or all; by default sum,min,max", store_each(operations, parse_operations),
       reductions},
      {"--type", "LIST", reducible_type_names() + " or all; by default f32", store_each(types, parse_types),
       reductions},
      {"--input", "FILE", "Reduce a .npy file, or a raw one of the --type, instead of random values", store_in(input),
       reductions},
      {"--ddof", "N", "var and std divide by the length less N; by default 0", store_count(ddof, "--ddof"), reductions},
      {"--offset", "N", "Start the input N elements after an aligned address", store_count(offset, "--offset"),
       reductions},
  });
  command.suggest("--op", list_of_any({kOperationNames.begin(), kOperationNames.end()}));
  command.suggest("--type", list_of_any(split(reducible_type_names(), ", ")));
  request.add_to(command, RequestOptions::Purpose::running);
  command.operands.help = "Manifests whose kernels have a \"launch\"; with none, the built-in reductions";
}

bool BenchOptions::is_for_reductions() const {
  const Inputs& given = request.inputs;
  if (!given.inputs.empty() && given.inputs != std::vector<std::string>{"builtin:reduce"}) {
    if (operations.empty() && types.empty() && input.empty() && offset == 0 && ddof == 0) return false;
    throw Error(ErrorKind::input, "--op, --type, --input, --ddof and --offset are for the built-in reductions",
                "choose among a manifest's kernels with --kernel and --set");
  }
  if (gpu.kernel_timeout) throw Error(ErrorKind::input, "--kernel-timeout is for a manifest's kernels", "leave it out");
  if (!request.says_what_to_compile()) return true;
  throw Error(ErrorKind::input, "the options that say what to compile need a manifest",
              "name one, or choose among the reductions with --op and --type");
}

}  // namespace gpukern
