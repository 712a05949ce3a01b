#include "bundle/database.h"

#include <sqlite3.h>

#include <limits>
#include <new>

#include "base/error.h"

namespace gpukern {
namespace {

void check(int result) {
  if (result == SQLITE_NOMEM) throw std::bad_alloc();
  if (result != SQLITE_OK) throw Error(ErrorKind::input, sqlite3_errstr(result));
}

sqlite3* open_in_memory() {
  // This copy of SQLite is ours alone. Its statistics take a global lock, which a fork could leave held.
  // With the second setting, the pages of a bundle are used where they lie. The third therefore sets no
  // memory aside for pages.
  constexpr auto everything = std::numeric_limits<sqlite3_int64>::max();
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) |
                                                 sqlite3_config(SQLITE_CONFIG_MMAP_SIZE, everything, everything) |
                                                 sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0);
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(":memory:", &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  if (result != SQLITE_OK) sqlite3_close(handle);
  check(result);
  return handle;
}

// SQLite binds a null pointer as NULL.
const char* data_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Statement::Statement(sqlite3_stmt* handle) : handle_(handle, sqlite3_finalize) {}

bool Statement::next() {
  const int result = sqlite3_step(handle_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
  return result == SQLITE_ROW;
}

std::string_view Statement::bytes(int column) const {
  const auto* const data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {data, data != nullptr ? static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column)) : 0};
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

void Statement::bind(int position, std::int64_t number) { check(sqlite3_bind_int64(handle_.get(), position, number)); }

void Statement::bind(int position, std::string_view text) {
  check(sqlite3_bind_text64(handle_.get(), position, data_of(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int position, SqlBlob blob) {
  check(sqlite3_bind_blob64(handle_.get(), position, data_of(blob.view), blob.view.size(), SQLITE_TRANSIENT));
}

Database::Database() : handle_(open_in_memory(), sqlite3_close_v2) {}

Database::Database(std::string_view bytes) : Database() {
  // The schema comes from the file, so it must not be able to run queries of its own.
  check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr));
  check(sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr));
  check(sqlite3_drop_modules(handle_.get(), nullptr));
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  auto* const data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  check(sqlite3_deserialize(handle_.get(), "main", data, size, size, SQLITE_DESERIALIZE_READONLY));
  // No statement then starts a transaction of its own.
  execute("PRAGMA cell_size_check = ON; BEGIN");
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
  return Statement(statement);
}

bool Database::has_table(const char* name) const {
  return sqlite3_table_column_metadata(handle_.get(), "main", name, nullptr, nullptr, nullptr, nullptr, nullptr,
                                       nullptr) == SQLITE_OK;
}

std::string Database::serialise() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(sqlite3_serialize(handle_.get(), "main", &size, 0),
                                                              sqlite3_free);
  if (!bytes) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)};
}

}  // namespace gpukern
