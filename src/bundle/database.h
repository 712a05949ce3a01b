// Wraps as much of SQLite as bundles need. A failure is an input error with SQLite's own words as its cause.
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

  // Runs the statement afresh with these values for its parameters. Returns whether it gives a first row.
  template <typename... Values>
  bool run(const Values&... values) {
    reset();
    [[maybe_unused]] int position = 0;
    (bind(++position, values), ...);
    return next();
  }

  // Moves to the next row, and returns whether there is one.
  bool next();

  // Returns a column of the current row, counting from 0. The view lasts until the next call.
  std::string_view bytes(int column) const;

 private:
  void reset();
  void bind(int position, std::int64_t number);
  void bind(int position, std::string_view text);
  void bind(int position, SqlBlob blob);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// A database in memory. Only one thread may use it at a time.
class Database {
 public:
  Database();

  // Opens a serialised database, read-only and in place, so `bytes` must outlive it.
  explicit Database(std::string_view bytes);

  void execute(const std::string& sql);
  Statement prepare(const char* sql);
  bool has_table(const char* name) const;
  std::string serialise() const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace gpukern
