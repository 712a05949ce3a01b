// Prints the PTX of a small kernel. With LINKED it is linked against NVRTC. Otherwise its arguments say how to load it:
// the library's name, then "plain", "deep", "versioned", "namespace", "twice" or "fork".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void* library;
static const char* version;

#ifdef LINKED
#define CALL(function) function
#else
#define CALL(function) \
  ((__typeof__(&(function)))(version ? dlvsym(library, #function, version) : dlsym(library, #function)))
#endif

static void print_ptx(const char* definition) {
  const char* options[] = {"-arch=compute_80", definition};
  nvrtcProgram program = NULL;
  size_t size = 0;
  if (CALL(nvrtcCreateProgram)(&program, "__global__ void k(int* out) { *out = V; }", "k.cu", 0, NULL, NULL) ||
      CALL(nvrtcCompileProgram)(program, 2, options) || CALL(nvrtcGetPTXSize)(program, &size)) {
    exit(9);
  }
  char* ptx = malloc(size);
  if (CALL(nvrtcGetPTX)(program, ptx) || CALL(nvrtcDestroyProgram)(&program)) exit(9);
  puts(ptx);
  fflush(stdout);
  free(ptx);
}

static void load(const char* name, const char* way) {
  library = strcmp(way, "namespace") == 0 ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW)
                                          : dlopen(name, RTLD_NOW | (strcmp(way, "deep") == 0 ? RTLD_DEEPBIND : 0));
  if (library == NULL) exit(8);
  if (strcmp(way, "versioned") == 0) version = name;
}

int main(int argc, char** argv) {
  const char* way = argc > 2 ? argv[2] : "";
  if (argc > 2) load(argv[1], way);
  print_ptx("-DV=1");
  if (strcmp(way, "twice") == 0) {
    dlclose(library);
    load(argv[1], way);
    print_ptx("-DV=2");
  } else if (strcmp(way, "fork") == 0) {
    const pid_t child = fork();
    if (child > 0) waitpid(child, NULL, 0);
    print_ptx(child == 0 ? "-DV=2" : "-DV=3");
  }
  // A worker must not be among the children that a program waits for.
  alarm(20);
  while (wait(NULL) > 0) puts("a child that it did not start");
  return 0;
}
