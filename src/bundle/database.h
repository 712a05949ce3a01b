// As much of SQLite as bundles need. Every failure is an input error with SQLite's own words as its cause.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace gpukern {

// Bytes that are stored as a BLOB, where a plain string is stored as TEXT.
struct SqlBlob {
  std::string_view view;
};

class Statement {
 public:
  explicit Statement(sqlite3_stmt* handle);

  // Starts over with these values, and says whether there is a first row.
  template <typename... Values>
  bool run(const Values&... values) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
    return next();
  }

  bool next();

  // Of the current row, counting from 0. The view lasts until the next call.
  std::string_view bytes(int column) const;

 private:
  void reset();
  void bind(int position, std::int64_t number);
  void bind(int position, std::string_view text);
  void bind(int position, SqlBlob blob);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// A database in memory. Not for concurrent use.
class Database {
 public:
  Database();

  // Read in place, so `bytes` must outlive it.
  explicit Database(std::string_view bytes);

  void execute(const std::string& sql);
  Statement prepare(const char* sql);
  std::string serialise() const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace gpukern
