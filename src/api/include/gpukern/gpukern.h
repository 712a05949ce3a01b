/* The C interface of libgpukern. */
#ifndef GPUKERN_GPUKERN_H
#define GPUKERN_GPUKERN_H

#define GPUKERN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version as "MAJOR.MINOR.PATCH". The string is never freed. */
GPUKERN_API const char* gpukern_version(void);

#ifdef __cplusplus
}
#endif

#endif
