// How nvcc and the programs that it runs ask a worker about files. The worker has the loader put libgpukern-nvcc.so
// into each of them. For every question, that library connects to the socket that kSocketVariable names.
//
//   question = Asked Stage path
//   answer   = Verdict path
//
// Each is one packet.
//
// Most paths that a preprocessor tries are missing, and waiting for the worker to say so would slow it by a tenth. So
// if the file kMissingLog exists, it looks for itself, and only appends each missing path to that file, with a NUL. It
// finds the hidden include folder I0 through the link /proc/self/cwd/I0.
//
// The library is built without the C++ library, so this file uses none of it.
#pragma once

namespace gpukern::nvcc {

constexpr const char* kSocketVariable = "GPUKERN_NVCC_SOCKET";

constexpr const char* kMissingLog = "/proc/self/cwd/missing";

// A survey sets this in place of the socket. It names a file, to which each path that is read is appended, with a NUL.
constexpr const char* kReadLogVariable = "GPUKERN_NVCC_READ_LOG";

enum class Asked : char {
  content,  // The program is about to read the file.
  status,
  real_path,
  working_folder,
  clock,  // This is no question. The preprocessor is expanding __DATE__ or one of its kin.
};

// Says who asks.
enum class Stage : char {
  other,      // It is no preprocessor.
  preparing,  // It is a preprocessor, which looks for its own parts and for its include folders.
  reading,    // It is a preprocessor that has opened the program, so it now asks only about headers.
};

enum class Verdict : char {
  unchanged,  // The question is none of gpukern's business.
  missing,
  replaced,  // The answer's path takes the place of the question's.
  program,   // So does this one, and the file is the program.
};

}  // namespace gpukern::nvcc
