// Preloaded into the tool, this makes its calls on the cache go wrong as the variable FAULT says:
//
//   kill N    SIGKILL at its Nth write, rename or unlink; a file that is being written gets half of its bytes
//   hang      wait for ever before the first blob gets its name, having said so
//   full N    no space from the Nth write on
//   nolocks   every lock fails
//   nfs       in turn, a rename fails, or happens and says that it failed, and a file is stale when opened
//   clock N   the time of day is N seconds out
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#define IN_PLACE_OF(name) __typeof__(name) faulty_##name __asm__(#name)

IN_PLACE_OF(write);
IN_PLACE_OF(rename);
IN_PLACE_OF(unlink);
IN_PLACE_OF(open);
IN_PLACE_OF(fcntl);
IN_PLACE_OF(clock_gettime);

static int fault_is(const char* name) { return strncmp(getenv("FAULT"), name, strlen(name)) == 0; }

static long fault_number(void) { return strtol(strchr(getenv("FAULT"), ' '), NULL, 10); }

static int is_in_cache(const char* path) { return strstr(path, "/cache/v1/") != NULL; }

static int is_due(const char* name) {
  static _Atomic long calls;
  return fault_is(name) && ++calls >= fault_number();
}

static int fail(int reason) {
  errno = reason;
  return -1;
}

ssize_t faulty_write(int file, const void* bytes, size_t size) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0 && is_in_cache(path)) {
    if (is_due("full")) return fail(ENOSPC);
    if (is_due("kill")) {
      if (strstr(path, ".tmp") != NULL) REAL(write)(file, bytes, size / 2);
      raise(SIGKILL);
    }
  }
  return REAL(write)(file, bytes, size);
}

int faulty_rename(const char* from, const char* to) {
  static _Thread_local int calls;
  if (is_in_cache(to) && is_due("kill")) raise(SIGKILL);
  if (fault_is("hang") && strstr(to, "/v1/blobs/") != NULL) {
    fputs("hanging\n", stderr);
    for (;;) pause();
  }
  if (!is_in_cache(to) || !fault_is("nfs") || ++calls % 3 == 0) return REAL(rename)(from, to);
  if (calls % 3 == 1) return fail(ESTALE);
  REAL(rename)(from, to);
  return fail(ENOENT);
}

int faulty_unlink(const char* path) {
  if (is_in_cache(path) && is_due("kill")) raise(SIGKILL);
  return REAL(unlink)(path);
}

int faulty_open(const char* path, int flags, ...) {
  static _Thread_local int calls;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const int is_read = (flags & O_ACCMODE) == O_RDONLY;
  if (is_in_cache(path) && is_read && fault_is("nfs") && ++calls % 5 == 0) return fail(ESTALE);
  return REAL(open)(path, flags, mode);
}

int faulty_fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* const argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_OFD_SETLK && fault_is("nolocks")) return fail(ENOLCK);
  return REAL(fcntl)(file, command, argument);
}

int faulty_clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = REAL(clock_gettime)(clock, time);
  if ((clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) && fault_is("clock")) time->tv_sec += fault_number();
  return result;
}
