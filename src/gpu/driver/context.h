#pragma once

#include <cstdint>

#include "gpu/driver/device.h"

struct CUctx_st;

namespace gpukern {

// A context that someone else owns. An address may be used again for a later context, but an id never is.
struct ContextHandle {
  CUctx_st* address = nullptr;
  std::uint64_t id = 0;

  // This thread's. Throws an input error if it has none.
  static ContextHandle current();

  bool is_alive() const;
  int device_index() const;
  Arch arch() const;
};

// Keeps a device's primary context, the one that the CUDA runtime uses too, alive.
class PrimaryContext {
 public:
  explicit PrimaryContext(int device_index);
  ~PrimaryContext();
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

  ContextHandle handle() const;

 private:
  int device_ = 0;
  CUctx_st* address_ = nullptr;
};

// Makes a context current on this thread while it lives. Meanwhile the thread may allocate, free and wait even though a
// graph is being captured, which would otherwise fail and spoil that capture.
class ContextScope {
 public:
  explicit ContextScope(ContextHandle context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  bool has_pushed_ = false;
  int former_capture_mode_ = 0;
};

// A device's primary context, current on this thread. Memory, modules, streams and events belong to the context that is
// current, and must be destroyed before it.
class Context {
 public:
  explicit Context(const Device& device) : primary_(device.index), scope_(primary_.handle()) {}

 private:
  PrimaryContext primary_;
  ContextScope scope_;
};

}  // namespace gpukern
