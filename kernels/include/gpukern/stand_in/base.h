// Every standard header reads this first. A program that has read it is code for nvcc, and
// src/tools/nvrtc/supplements.cpp compiles it again if it also uses libcu++, whose own versions of these headers mean
// something else under NVRTC.
#pragma once

// A first attempt that meets libcu++ is thrown away, so it stops at once, whichever of the two comes first.
#ifndef __GPUKERN_BESIDE_TOOLKIT
#if defined(_LIBCUDACXX_CUDA_ABI_VERSION_LATEST)
#error "libcu++ came before gpukern's standard headers"
#elif !defined(_LIBCUDACXX_CUDA_ABI_VERSION)
#define _LIBCUDACXX_CUDA_ABI_VERSION 0
#endif
#endif

// Beside -isystem folders these are system headers too, in which the error that implicit.h relies on is never given.
#if defined(__GPUKERN_SYSTEM_FOLDERS) && !defined(__GPUKERN_IMPLICIT_HEADERS)
#error "this program needs nvcc's implicit headers"
#endif

// nvcc has these from the host compiler. Left undefined, each would equal the others in an #if.
#ifndef __BYTE_ORDER__
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#endif
#ifndef __WORDSIZE
#define __WORDSIZE 64
#endif

// What the macros of long double stand for. It is an error in code and in an #if alike.
#define __GPUKERN_LONG_DOUBLE "device code has no long double"()

// Its first use then asks for NVRTC's option. libcu++ would always ask, and so cost its users another compile.
#if !defined(__SIZEOF_INT128__) && !defined(__GPUKERN_BESIDE_TOOLKIT)
#define __SIZEOF_INT128__ 16
#endif

#include "macros.h"
#include "math_guards.h"
