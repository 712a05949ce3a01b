// Hopper's tensor memory accelerator, which copies boxes of a tensor by itself, and the barriers that it signals.
#ifdef UNIT_IS_wgmma

// The host makes these in src/builtins/linalg/tensor_maps.cpp. A map has five axes: the parts of the axis along which
// the tensor's lines run, then those of the other axis, and then those of the batch.
struct alignas(64) TensorMap {
  unsigned long long opaque[16];

  __device__ void prefetch() const { asm volatile("prefetch.tensormap [%0];" ::"l"(this)); }
};

// The layout of ProductMaps in src/builtins/linalg/tensor_maps.h.
struct TensorMaps {
  TensorMap a, b, c;
  unsigned box_bytes_a, box_bytes_b;
  unsigned has_c;
};

// Where a box starts in a map.
struct Corner {
  int at[5]{};

  template <typename Along, typename Across, typename Batch, typename Index>
  __device__ static Corner of(Index along, Index across, Index batch) {
    Corner corner;
    // The host makes no map for a tensor with more axes.
    if constexpr (Along::kParts + Across::kParts + Batch::kParts <= 5) {
      Along::split(along, corner.at);
      Across::split(across, corner.at + Along::kParts);
      Batch::split(batch, corner.at + Along::kParts + Across::kParts);
    }
    return corner;
  }
};

// A barrier in shared memory. A phase ends when the expected threads and bytes have arrived.
class Barrier {
 public:
  __device__ void prepare(unsigned arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }

  __device__ void arrive_expecting(unsigned bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  // Arrives at this barrier's twin in a block of the cluster.
  __device__ void arrive_in(unsigned block) {
    asm volatile(
        "{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(this)),
        "r"(block)
        : "memory");
  }

  // Waits for the end of the phase with this parity. The one before the first is odd.
  __device__ void wait(unsigned parity) {
    unsigned has_ended;
    do {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(has_ended)
                   : "r"(shared_address(this)), "r"(parity)
                   : "memory");
    } while (has_ended == 0);
  }

 private:
  unsigned long long state_;
};

#define CORNER(corner) "r"(corner.at[0]), "r"(corner.at[1]), "r"(corner.at[2]), "r"(corner.at[3]), "r"(corner.at[4])

// What lies outside the tensor becomes zero. With `to_pair`, both blocks of the cluster get the box and the signal.
__device__ inline void start_box_load(Element* to, const TensorMap& map, const Corner& corner, Barrier& filled,
                                      bool to_pair) {
  if (to_pair) {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%3, %4, %5, %6, %7}], [%2], %8;" ::"r"(shared_address(to)),
        "l"(&map), "r"(shared_address(&filled)), CORNER(corner), "h"(static_cast<unsigned short>(3))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%3, %4, %5, %6, %7}], [%2];" ::"r"(shared_address(to)),
        "l"(&map), "r"(shared_address(&filled)), CORNER(corner)
        : "memory");
  }
}

// What lies outside the tensor is dropped.
__device__ inline void start_box_store(const TensorMap& map, const Corner& corner, const Element* from) {
  asm volatile(
      "cp.async.bulk.tensor.5d.global.shared::cta.bulk_group [%0, {%2, %3, %4, %5, %6}], [%1];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(shared_address(from)), CORNER(corner)
      : "memory");
}

// Returns when all but this thread's newest `Pending` stores have read their shared memory.
template <int Pending>
__device__ void wait_for_box_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

#endif
