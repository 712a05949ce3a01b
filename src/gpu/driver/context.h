// CUDA contexts: referring to one, keeping one alive, and making one current on a thread.
#pragma once

#include <cstdint>

#include "gpu/driver/device.h"

struct CUctx_st;

namespace gpukern {

// Refers to a context without owning it. The driver may reuse an address for a later context, but never an id.
struct ContextHandle {
  CUctx_st* address = nullptr;
  std::uint64_t id = 0;

  // Returns the context that is current on this thread. Throws an input error if there is none.
  static ContextHandle current();

  // Returns false once the context has been destroyed or reset.
  bool is_alive() const;
  int device_index() const;
  Arch arch() const;
};

// Keeps a device's primary context alive. That is the context that the CUDA runtime uses too.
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

// Keeps a device's primary context alive and current on this thread. Memory, modules, streams and events belong to the
// context that is current when they are made, and must be destroyed before it.
class Context {
 public:
  explicit Context(const Device& device) : primary_(device.index), scope_(primary_.handle()) {}

 private:
  PrimaryContext primary_;
  ContextScope scope_;
};

}  // namespace gpukern
