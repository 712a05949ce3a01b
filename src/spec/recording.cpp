#include "spec/recording.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "util/files.h"
#include "util/paths.h"
#include "util/source_text.h"
#include "util/strings.h"

namespace gpukern {
namespace {

using Json = nlohmann::ordered_json;
using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr int kVersion = 1;
constexpr const char* kRecordAgain = "remove that line, or record again";

// A JSON string must be UTF-8, and a source need not be.
Json json_of(const std::string& text) {
  Json string = text;
  const auto dumped = [&](Json::error_handler_t handler) { return string.dump(-1, ' ', false, handler); };
  const bool is_ascii = std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
  if (is_ascii || dumped(Json::error_handler_t::replace) == dumped(Json::error_handler_t::ignore)) return string;
  return {{"hex", to_hex(text)}};
}

Json json_of(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(json_of(text));
  return list;
}

// For elements that are two strings.
template <typename Element>
Json json_of(const std::vector<Element>& pairs) {
  Json list = Json::array();
  for (const auto& [first, second] : pairs) list.push_back(Json::array({json_of(first), json_of(second)}));
  return list;
}

std::string text_of(const Json& value) {
  std::string text;
  if (value.is_object()) {
    const auto& digits = value.at("hex").get_ref<const std::string&>();
    for (std::size_t i = 0; i < digits.size(); i += 2) {
      unsigned char byte = 0;
      std::from_chars(&digits[i], &digits[i] + 2, byte, 16);
      text += static_cast<char>(byte);
    }
    if (to_hex(text) != digits) throw Error(ErrorKind::input, "a \"hex\" field is not hexadecimal", kRecordAgain);
  } else {
    text = value.get<std::string>();
  }
  if (text.size() > kMaxSourceBytes) throw too_large("a text", "source", kMaxSourceBytes);
  if (text.find('\0') != std::string::npos) throw Error(ErrorKind::input, "a text holds a NUL", kRecordAgain);
  return text;
}

const Json::array_t& list_in(const Json& line, const char* field) {
  return line.at(field).get_ref<const Json::array_t&>();
}

std::vector<std::string> texts_in(const Json& line, const char* field) {
  std::vector<std::string> texts;
  for (const Json& element : list_in(line, field)) texts.push_back(text_of(element));
  return texts;
}

template <typename Element>
std::vector<Element> pairs_in(const Json& line, const char* field) {
  std::vector<Element> pairs;
  for (const Json& element : list_in(line, field)) pairs.push_back({text_of(element.at(0)), text_of(element.at(1))});
  return pairs;
}

void add_fields(Json& line, const Call& call) {
  line["kind"] = "call";
  if (call.target) line["arch"] = call.target->name();
  line["program"] = json_of(call.name);
  line["folder"] = json_of(call.working_folder);
}

void add_fields(Json& line, const Request& request) {
  Call().set_options(request.options);
  line["kind"] = "request";
  line["arch"] = request.target.name();
  line["name"] = json_of(request.origin.name);
  line["params"] = json_of(request.origin.params);
  line["program"] = json_of(request.program_name);
  line["folder"] = json_of(request.source_folder);
  line["include"] = json_of(request.include_folders);
  line["pre_include"] = json_of(request.forced_includes);
  line["default_includes"] = request.default_includes;
  line["device_only"] = request.device_only;
}

// The longest folder that fits counts.
std::string mapped(std::string_view path, const FolderMap& folders) {
  const FolderMap::value_type* best = nullptr;
  for (const auto& folder : folders) {
    const bool is_longer = best == nullptr || folder.first.size() > best->first.size();
    if (is_longer && path_below(folder.first, path)) best = &folder;
  }
  return best != nullptr ? join_path(best->second, *path_below(best->first, path)) : std::string(path);
}

// Reading the options as a call's also keeps out any that would make NVRTC write a file.
Call call_in(const Json& line, const FolderMap& folders) {
  Call call{.name = mapped(text_of(line.at("program")), folders),
            .source = text_of(line.at("source")),
            .headers = pairs_in<Header>(line, "headers"),
            .name_expressions = texts_in(line, "name_expressions"),
            .working_folder = mapped(text_of(line.at("folder")), folders)};
  std::vector<std::string> words = texts_in(line, "options");
  if (line.contains("arch")) words.push_back("-arch=" + text_of(line.at("arch")));
  call.set_options(words);
  call.change_paths([&](std::string_view path) { return mapped(path, folders); });
  return call;
}

Request request_in(const Json& line, const FolderMap& folders) {
  const Call call = call_in(line, folders);
  if (!call.target) throw Error(ErrorKind::input, "it names no architecture", kRecordAgain);
  Request request = request_for(call, Exposure::spelling);
  request.verbatim.reset();
  request.embeds_paths = call.is_debug();
  request.origin.name = text_of(line.at("name"));
  request.origin.params = pairs_in<Pairs::value_type>(line, "params");
  request.include_folders = texts_in(line, "include");
  request.forced_includes = pairs_in<ForcedInclude>(line, "pre_include");
  request.default_includes = line.at("default_includes").get<bool>();
  request.device_only = line.at("device_only").get<bool>();
  for (std::string& folder : request.include_folders) folder = mapped(folder, folders);
  for (ForcedInclude& header : request.forced_includes) header.folder = mapped(header.folder, folders);
  return request;
}

Record record_in(std::string_view text, const FolderMap& folders) {
  // No record nests deeper, and the JSON library copies a value by recursion.
  const auto refuse_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 4) throw Error(ErrorKind::input, "it is nested too deeply to be a record", kRecordAgain);
    return true;
  };
  try {
    const Json line = Json::parse(text, refuse_depth);
    if (const int version = line.at("gpukern").get<int>(); version != kVersion) {
      throw Error(ErrorKind::input, fmt::format("it has version {} of the format, and not {}", version, kVersion),
                  "update gpukern, or record again");
    }
    Record record{.compiler_version = text_of(line.at("nvrtc")),
                  .compiler = Digest::from_hex(text_of(line.at("nvrtc_build"))).value_or(Digest{})};
    const std::string kind = text_of(line.at("kind"));
    if (kind == "call") {
      record.asked = call_in(line, folders);
    } else if (kind == "request") {
      record.asked = request_in(line, folders);
    } else {
      throw Error(ErrorKind::input, fmt::format("its kind, '{}', is unknown", abbreviated(kind)), kRecordAgain);
    }
    return record;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    const std::size_t start = reason.find("] ") + 2;
    throw Error(ErrorKind::input,
                fmt::format("it is not a record: {}", reason.substr(start, reason.find("; last read") - start)),
                kRecordAgain);
  }
}

}  // namespace

std::string line_of(const Record& record, const Digest& id) {
  Json line{{"gpukern", kVersion},
            {"id", id.hex()},
            {"nvrtc", record.compiler_version},
            {"nvrtc_build", record.compiler.hex()}};
  const auto add_all = [&](const auto& asked) {
    add_fields(line, asked);
    line["options"] = json_of(asked.options);
    line["name_expressions"] = json_of(asked.name_expressions);
    line["source"] = json_of(asked.source);
    line["headers"] = json_of(asked.headers);
  };
  std::visit(add_all, record.asked);
  return line.dump() + "\n";
}

std::pair<Digest, Digest> marks_of(std::string_view line) {
  line = trim(line.substr(std::min(line.find('{'), line.size())));
  const std::size_t end_of_id = std::min(line.find(R"(,"nvrtc":)"), line.size());
  return {Digest::of(line.substr(0, end_of_id)), Digest::of(line.substr(end_of_id))};
}

bool is_whole_line(std::string_view line) { return Json::accept(line); }

std::vector<Record> read_recording(const std::string& path, const FolderMap& folders,
                                   const std::function<void(const std::string&)>& warn) {
  const std::string text = read_input(path, "recording", kMaxRecordingBytes);
  const std::vector<std::string_view> lines = lines_of(text);
  std::vector<Record> records;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = trim(lines[i]);
    if (line.empty()) continue;
    if (i + 1 == lines.size() && line.starts_with('{') && !is_whole_line(line)) {
      warn(fmt::format("{}:{}: the last line is cut short, as by a crash, and is skipped", path, i + 1));
      break;
    }
    try {
      records.push_back(record_in(line, folders));
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("{}:{}: {}", path, i + 1, error.cause()),
                  error.fix().empty() ? kRecordAgain : error.fix());
    }
  }
  return records;
}

}  // namespace gpukern
