/* Links the PTX of its first argument as nvJitLink's header has programs do, and prints a digest of the cubin. */
#include <nvJitLink.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const char* options[] = {"-arch=sm_80"};
  nvJitLinkHandle link = NULL;
  size_t size = 0;
  if (argc != 2 || nvJitLinkCreate(&link, 1, options) || nvJitLinkAddFile(link, NVJITLINK_INPUT_PTX, argv[1]) ||
      nvJitLinkComplete(link) || nvJitLinkGetLinkedCubinSize(link, &size)) {
    return 1;
  }
  unsigned char* const cubin = calloc(size, 1);
  const int has_failed = nvJitLinkGetLinkedCubin(link, cubin) || nvJitLinkDestroy(&link);
  unsigned long digest = 0;
  for (size_t i = 0; i < size; ++i) digest = 31 * digest + cubin[i];
  free(cubin);
  printf("%zu bytes, %lx\n", size, digest);
  return has_failed;
}
