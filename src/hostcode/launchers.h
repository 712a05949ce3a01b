// A kernel template becomes a kernel only where something uses it, and in a file written for nvcc that is host code.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "hostcode/program.h"

namespace gpukern::hostcode {

// What the templates of one name have in common, which tells how much of a call is needed to choose among them.
class Overloads {
 public:
  void add(const Tokens& tokens, const Declaration& function);

  // Whether the type of the argument at `position` matters, when `given` template arguments are spelled out.
  bool needs_argument(std::size_t position, std::size_t given) const;

  // Whether `given` template arguments name one function, whatever it is called with.
  bool is_chosen_by(std::size_t given) const { return !differ_ && given >= deduced_ && given > 0; }

 private:
  struct Parameter {
    std::string type;
    std::size_t deduces = 0;  // It mentions no template parameter from this one on.
  };

  std::vector<Parameter> parameters_;
  std::size_t deduced_ = 0;
  std::size_t pack_ = kNowhere;
  bool differ_ = false;
  bool is_empty_ = true;
};

// The kernel templates, and the host code that leads to them.
class Launchers {
 public:
  explicit Launchers(const Program& program);

  // Whether the host function or variable names a kernel template, or a host template that launches.
  bool launches(std::size_t declaration) const { return launches_[declaration]; }

  // Null unless a kernel template, or a host template that launches, has this name.
  const Overloads* kernel(std::string_view name) const;
  const Overloads* host_template(std::string_view name) const;

  bool is_method(std::string_view name) const { return methods_.contains(name); }
  bool is_launching_class(std::string_view name) const { return classes_.contains(name); }
  bool launches_when_constructed(std::string_view class_name) const { return constructed_.contains(class_name); }
  bool launches_when_called(std::string_view class_name) const { return called_.contains(class_name); }

 private:
  std::vector<std::string_view> add_kernel_templates(const Program& program);
  std::string_view add_host_template(const Program& program, const Declaration& function);

  std::vector<bool> launches_;
  std::unordered_map<std::string_view, Overloads> kernels_;
  std::unordered_map<std::string_view, Overloads> host_templates_;
  NameSet methods_;
  NameSet classes_;
  NameSet constructed_;
  NameSet called_;
};

}  // namespace gpukern::hostcode
