#include "manifest/launch/arguments.h"

#include <fmt/core.h>

#include "base/paths.h"

namespace gpukern {
namespace {

using Kind = JsonNode::Kind;

constexpr std::uint64_t kLongestBuffer = std::uint64_t{1} << 48;

double non_negative(const JsonField& field) {
  const auto number = field.value().number;
  if (!number || *number < 0) throw field.error("expected a number that is not negative", "write one such as 1e-5");
  return static_cast<double>(*number);
}

Tolerance read_tolerance(const JsonField& field) {
  if (field.kind() != Kind::object) return {.relative = non_negative(field), .follows_array = true};
  field.refuse_fields_other_than({"absolute", "relative"});
  const auto absolute = field.find("absolute");
  const auto relative = field.find("relative");
  return {absolute ? non_negative(*absolute) : 0, relative ? non_negative(*relative) : 0};
}

// This allows for a few roundings in the type.
Tolerance default_tolerance(ScalarType type) {
  const double relative = type == ScalarType::f64    ? 1e-12
                          : type == ScalarType::f32  ? 1e-5
                          : type == ScalarType::f16  ? 2e-3
                          : type == ScalarType::bf16 ? 2e-2
                                                     : 0;
  return {.relative = relative, .follows_array = true};
}

ScalarType type_named(const std::string& name, const std::string& place) {
  if (const auto type = parse_scalar_type(name)) return *type;
  throw Error(ErrorKind::input, fmt::format("{}: an argument cannot be of type '{}'", place, name),
              "choose from f16, bf16, f32, f64, i8 to i64 and u8 to u64; give a vector or a struct as its elements");
}

// Gives random contents their default range, and checks that the type holds every value.
void fit_to_type(Contents& contents, ScalarType type, const std::string& place) {
  const bool is_random = contents.kind == Contents::Kind::random;
  if (is_random && contents.values.empty())
    contents.values = is_integer(type) ? std::vector<Exact>{0, 100} : std::vector<Exact>{-1, 1};
  if (is_random && (contents.values.size() != 2 || contents.values[0] >= contents.values[1])) {
    throw Error(ErrorKind::input, place + ": the range of random values is empty",
                "write [LOW, HIGH] with LOW below HIGH");
  }
  for (const Exact& value : contents.values) {
    const bool is_open_end = is_random && is_integer(type) && &value == &contents.values.back();
    if (can_hold(type, is_open_end ? value - 1 : value)) continue;
    throw Error(ErrorKind::input, fmt::format("{}: {} does not fit in {}", place, value, name_of(type)),
                "correct the value or the type");
  }
}

template <typename Member>
void add_contents(Steps<Argument>& steps, Member Argument::* member, const JsonField& field,
                  const Deferred<Contents>& make) {
  steps.emplace_back([member, make, place = field.place()](Argument& made, const Scope& scope) {
    Contents contents = make(scope);
    fit_to_type(contents, made.type, place);
    made.*member = std::move(contents);
  });
}

}  // namespace

Steps<Argument> ArgumentReader::read(const JsonField& field) {
  const auto value = field.find("value");
  const auto length = field.find("length");
  const auto fill = field.find("fill");
  const auto expect = field.find("expect");
  const auto tolerance = field.find("tolerance");
  field.refuse_fields_other_than({"name", "type", "value", "length", "fill", "expect", "tolerance"});
  const auto tells_length = [](const std::optional<JsonField>& contents) {
    return contents &&
           (contents->kind() == Kind::array || (contents->kind() == Kind::object && contents->find("file")));
  };
  if (value ? length || fill || expect : !length && !tells_length(fill) && !tells_length(expect)) {
    throw field.error("the argument is neither a scalar nor a buffer",
                      R"(give a scalar only a "value", and a buffer a "length" or a file to "fill" it from)");
  }
  if (tolerance && !expect) throw tolerance->error("there is nothing to compare with", "add \"expect\"");

  Steps<Argument> steps;
  if (const auto name = field.find("name")) add_step(steps, &Argument::name, fields_.text(*name));
  steps.emplace_back([type = fields_.text(required_field(field, "type")), place = field.place(), is_buffer = !value,
                      given = tolerance ? std::optional(read_tolerance(*tolerance)) : std::nullopt](
                         Argument& made, const Scope& scope) {
    made.type = type_named(type(scope), place);
    made.is_buffer = is_buffer;
    made.tolerance = given.value_or(default_tolerance(made.type));
  });
  if (length) add_step(steps, &Argument::length, fields_.count(*length, 0, kLongestBuffer));
  if (value) add_contents(steps, &Argument::initial, *value, numbers(*value));
  if (fill) add_contents(steps, &Argument::initial, *fill, read_contents(*fill, "random"));
  if (expect) add_contents(steps, &Argument::expected, *expect, read_contents(*expect, "reference"));
  return steps;
}

// `word` is the one of "random" and "reference" that makes sense here.
Deferred<Contents> ArgumentReader::read_contents(const JsonField& field, const std::string& word) {
  if (field.kind() == Kind::string && (field.string() == "zero" || field.string() == word)) {
    Contents contents;
    if (field.string() != "zero")
      contents = {word == "random" ? Contents::Kind::random : Contents::Kind::reference, {}};
    expects_reference_ = expects_reference_ || contents.kind == Contents::Kind::reference;
    return [contents](const Scope&) { return contents; };
  }
  if (field.kind() == Kind::string) {
    throw field.error(
        fmt::format("unknown contents \"{}\"", field.string()),
        fmt::format(R"(write "zero", "{}", a number, a list, {{"value": EXPRESSION}} or {{"file": PATH}})", word));
  }
  if (field.kind() != Kind::object) return numbers(field);

  field.refuse_fields_other_than(word == "random" ? std::vector<std::string>{"file", "value", "random"}
                                                  : std::vector<std::string>{"file", "value"});
  if (field.fields().size() != 1)
    throw field.error("expected exactly one field", R"(write {"file": PATH}, for example)");
  if (const auto value = field.find("value")) return numbers(*value);
  if (const auto range = field.find("random")) return numbers(*range, Contents::Kind::random);
  return [folder = folder_, path = fields_.text(*field.find("file"))](const Scope& scope) {
    return Contents{Contents::Kind::file, {}, join_path(folder, path(scope))};
  };
}

Deferred<Contents> ArgumentReader::numbers(const JsonField& field, std::optional<Contents::Kind> kind) {
  std::vector<Deferred<Exact>> items;
  for (const JsonField& item : field.elements()) items.push_back(fields_.number(item));
  if (items.empty()) throw field.error("the list is empty", "give it a value");
  if (!kind) kind = field.kind() == Kind::array ? Contents::Kind::list : Contents::Kind::constant;
  return [kind, items](const Scope& scope) {
    Contents contents{*kind, {}};
    for (const auto& item : items) contents.values.push_back(item(scope));
    return contents;
  };
}

}  // namespace gpukern
