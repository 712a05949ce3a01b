#include "tune/choices/tuning_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/files.h"
#include "base/lock.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "expr/json_field.h"
#include "expr/scalar.h"

namespace gpukern {
namespace {

constexpr std::int64_t kVersion = 1;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
constexpr std::uint64_t kMaxBytes = 16 * kMebibyte;
constexpr Seconds kLockPatience{60};
constexpr std::array kConflictMarkers{"<<<<<<<", "|||||||", "=======", ">>>>>>>"};
constexpr const char* kHowToMend = "restore the file, or delete it and tune again";

JsonField required(const JsonField& object, const char* name) {
  if (const auto field = object.find(name)) return *field;
  throw object.error(fmt::format("\"{}\" is missing", name), kHowToMend);
}

Params read_values(const JsonField& object) {
  Params values;
  for (const JsonField& field : object.fields()) values.emplace_back(field.key(), field.value().text);
  return values;
}

Digest read_digest(const JsonField& field) {
  if (const auto digest = Digest::from_hex(field.string())) return *digest;
  throw field.error("this is not a digest", kHowToMend);
}

std::optional<double> read_time(const JsonField& choice, const char* name) {
  const auto field = choice.find(name);
  const auto number = field ? Value::untyped(field->string_or_number()).number : std::nullopt;
  return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
}

StoredChoice read_choice(const JsonField& field) {
  field.refuse_fields_other_than({"kernel", "problem", "device", "size", "values", "unlisted", "time_us",
                                  "default_time_us", "arch", "program", "headers"});
  const auto arch = Arch::parse(required(field, "arch").string_or_number());
  if (!arch) throw required(field, "arch").error("this is not an architecture", kHowToMend);
  StoredChoice choice{.kernel = required(field, "kernel").string(),
                      .problem = read_values(required(field, "problem")),
                      .device = required(field, "device").string(),
                      .size = static_cast<std::uint64_t>(required(field, "size").integer(0, kLargest)),
                      .values = read_values(required(field, "values")),
                      .time_us = read_time(field, "time_us").value_or(0),
                      .default_time_us = read_time(field, "default_time_us"),
                      .arch = *arch,
                      .program = read_digest(required(field, "program"))};
  std::ranges::sort(choice.problem);
  if (const auto unlisted = field.find("unlisted")) {
    for (const JsonField& parameter : unlisted->fields()) choice.unlisted[parameter.key()] = read_digest(parameter);
  }
  for (const JsonField& header : required(field, "headers").fields()) {
    choice.headers[header.key()] =
        header.kind() == JsonNode::Kind::null ? std::nullopt : std::optional(read_digest(header));
  }
  return choice;
}

std::vector<StoredChoice> read_choices(const JsonField& list) {
  std::vector<StoredChoice> choices;
  std::map<std::tuple<std::string, Params, std::string, std::uint64_t>, std::string> places;
  for (const JsonField& field : list.elements()) {
    const StoredChoice& choice = choices.emplace_back(read_choice(field));
    const auto [first, is_new] =
        places.try_emplace({choice.kernel, plain_spelling(choice.problem), choice.device, choice.size}, field.place());
    if (!is_new) {
      throw field.error(fmt::format("{} has a choice already, at {}", choice.label(), first->second),
                        "delete one of the two; a merge may have kept both");
    }
  }
  return choices;
}

void refuse_conflict_markers(std::string_view text, const std::string& shown) {
  std::size_t number = 0;
  for (const std::string_view line : split(text, "\n")) {
    ++number;
    if (std::ranges::none_of(kConflictMarkers, [&](const char* marker) { return line.starts_with(marker); })) continue;
    throw Error(ErrorKind::input, fmt::format("{}:{}: a merge has left conflict markers", shown, number),
                "resolve the conflict, keeping one choice for each kernel, problem, device and size");
  }
}

using Document = nlohmann::ordered_json;

Document values_json(const Params& values) {
  Document object = Document::object();
  for (const auto& [name, value] : values) object[name] = value;
  return object;
}

// Further digits are noise, and would only lengthen a diff.
Document time_json(double time_us) { return Document::parse(fmt::format("{:.4g}", time_us)); }

Document choice_json(const StoredChoice& choice) {
  Document object{{"kernel", choice.kernel},
                  {"problem", values_json(choice.problem)},
                  {"device", choice.device},
                  {"size", choice.size},
                  {"values", values_json(choice.values)}};
  for (const auto& [name, declaration] : choice.unlisted) object["unlisted"][name] = declaration.hex();
  object["time_us"] = time_json(choice.time_us);
  if (choice.default_time_us) object["default_time_us"] = time_json(*choice.default_time_us);
  object["arch"] = choice.arch.name();
  object["program"] = choice.program.hex();
  Document& headers = object["headers"] = Document::object();
  for (const auto& [path, digest] : choice.headers) headers[path] = digest ? Document(digest->hex()) : Document();
  return object;
}

Error cannot_write(const std::string& path) {
  return {ErrorKind::input, fmt::format("cannot write the tuning file {}: {}", display_path(path), last_system_error()),
          "name another with --tuning"};
}

// Locks a file beside the tuning file. That file exists only while it is locked, so that nothing is left in a checkout.
class UpdateLock {
 public:
  explicit UpdateLock(const std::string& tuning_file)
      : path_(resolved_path(tuning_file).value_or(tuning_file) + ".lock") {
    // Whoever held the lock before has removed its file, and another process may have made a new one.
    do {
      Descriptor file = Descriptor::open(path_, O_RDWR | O_CREAT);
      if (!file) throw cannot_write(tuning_file);
      lock_ = Lock();
      lock_ = lock_place(std::move(file), 0, F_WRLCK, kLockPatience);
    } while (lock_ && inode_behind(lock_.file().number()) != inode_behind(Descriptor::open(path_, O_RDONLY).number()));
    // To write beside the holder would lose its choices or ours. A file system that has no locks shows no holder.
    if (!lock_ && is_locked(Descriptor::open(path_, O_RDWR))) {
      throw Error(
          ErrorKind::machine,
          fmt::format("another process is updating the tuning file {}, and does not finish", display_path(tuning_file)),
          "resume or end that process, and run this again");
    }
  }
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;
  ~UpdateLock() { ::unlink(path_.c_str()); }

 private:
  std::string path_;
  Lock lock_;
};

}  // namespace

std::string plain_spelling(const std::string& value) {
  if (const auto integer = Value::untyped(value).integer) return std::to_string(*integer);
  return size_of_dtype(value) ? c_type_of(value).value_or(value) : value;
}

Params plain_spelling(Params values) {
  for (auto& value : values) value.second = plain_spelling(value.second);
  return values;
}

std::string StoredChoice::label() const {
  return fmt::format("{}{} on {}", variant_label(kernel, problem), size > 0 ? fmt::format(" at size {}", size) : "",
                     device);
}

std::vector<StoredChoice> read_tuning_file(const std::string& path) {
  const std::string shown = display_path(path);
  const std::string text = clean_source_text(read_input(path, "tuning file", kMaxBytes), shown);
  if (trim(text).empty()) throw Error(ErrorKind::input, fmt::format("the tuning file {} is empty", shown), kHowToMend);
  refuse_conflict_markers(text, shown);
  const JsonNode document = parse_json(text, shown);
  const JsonField top(document, shown);
  if (!top.find("version")) throw top.error("this is not a tuning file", "name another with --tuning");
  if (const std::int64_t version = required(top, "version").integer(1, kLargest); version != kVersion) {
    throw top.error(fmt::format("it has format version {}, which this gpukern cannot read", version),
                    "upgrade gpukern, or delete it and tune again");
  }
  top.refuse_fields_other_than({"version", "choices"});
  return read_choices(required(top, "choices"));
}

std::string tuning_file_text(std::vector<StoredChoice> choices) {
  std::ranges::stable_sort(choices, {}, [](const StoredChoice& choice) {
    return std::tie(choice.kernel, choice.problem, choice.device, choice.size);
  });
  Document list = Document::array();
  for (const StoredChoice& choice : choices) list.push_back(choice_json(choice));
  return Document{{"version", kVersion}, {"choices", list}}.dump(2, ' ', false, Document::error_handler_t::replace) +
         '\n';
}

void check_tuning_file_can_be_updated(const std::string& path) {
  const std::string folder = folder_of(resolved_path(path).value_or(path));
  make_folders(folder, ErrorKind::input);
  if (::access(folder.c_str(), W_OK) != 0) throw cannot_write(path);
  if (!path_exists(path)) return;
  read_tuning_file(path);
  if (::access(path.c_str(), W_OK) != 0) throw cannot_write(path);
}

void update_tuning_file(const std::string& path, const std::function<void(std::vector<StoredChoice>&)>& change) {
  make_folders(folder_of(path), ErrorKind::input);
  const UpdateLock lock(path);
  std::vector<StoredChoice> choices = path_exists(path) ? read_tuning_file(path) : std::vector<StoredChoice>{};
  change(choices);
  const std::string text = tuning_file_text(std::move(choices));
  if (text.size() > kMaxBytes) throw too_large(display_path(path), "tuning file", kMaxBytes);
  write_output(path, text);
}

}  // namespace gpukern
