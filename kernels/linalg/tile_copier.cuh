// Brings an operand's tiles into shared memory. From sm_80 on the copies are asynchronous.
#ifndef UNIT_IS_direct

// Writes zeros, and reads nothing, unless `is_inside`.
template <int Length>
__device__ void start_copy(bool is_inside, Element* to, const Element* from) {
#if __CUDA_ARCH__ >= 800
  constexpr int kBytes = Length * sizeof(Element);
  const unsigned address = shared_address(to);
  const int read = is_inside ? kBytes : 0;
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(read));
  } else if constexpr (kBytes >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from), "r"(read), "n"(kBytes));
  } else
#endif
  {
    *reinterpret_cast<Run<Length>*>(to) = is_inside ? *reinterpret_cast<const Run<Length>*>(from) : Run<Length>{};
  }
}

// Does nothing unless `is_wanted`. It has no branch, so the compiler can spread such copies among the multiplications.
template <int Length>
__device__ void start_copy_if(bool is_wanted, Element* to, const Element* from) {
#if __CUDA_ARCH__ >= 800
  constexpr int kBytes = Length * sizeof(Element);
  const unsigned address = shared_address(to);
  if constexpr (kBytes == 16) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(address),
                 "l"(from), "r"(+is_wanted));
  } else if constexpr (kBytes >= 4) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3; }" ::"r"(address),
                 "l"(from), "r"(+is_wanted), "n"(kBytes));
  } else
#endif
  {
    if (is_wanted) *reinterpret_cast<Run<Length>*>(to) = *reinterpret_cast<const Run<Length>*>(from);
  }
}

__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Returns when all but the newest `Pending` groups of every thread can be read.
template <int Pending>
__device__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
#ifdef UNIT_IS_wgmma
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
}

// How far `count` steps lead from `index`. On a linear axis the compiler can work that out before the loop.
template <typename Axis, typename Index>
__device__ Offset distance(const Axis& axis, Index index, unsigned count) {
  return Axis::kParts == 1 ? axis.offset(count) : axis.offset(index + count) - axis.offset(index);
}

// A block's threads, each with a run, form a patch that is laid on the tile again and again. It is at most a cache line
// wide and at least eight lines high, so that a thread finds its places from its first, swizzled or not.
template <typename Layout, int RunLength>
struct Patch {
  static constexpr int kLength = least(least(Layout::kLength, 128 / sizeof(Element)), kThreads / 8 * RunLength);
  static constexpr int kLines = kThreads * RunLength / kLength;

  unsigned thread;

  // For a rare path, whose addresses the compiler would otherwise keep in registers all through the loop.
  __device__ static Patch afresh() {
    Patch patch;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(patch.thread));
    return patch;
  }

  __device__ unsigned line() const { return thread * RunLength / kLength; }
  __device__ unsigned position() const { return thread * RunLength % kLength; }
  __device__ int outer() const { return Layout::kDepthIsFastest ? line() : position(); }
  __device__ int depth() const { return Layout::kDepthIsFastest ? position() : line(); }
};

// Sixteen bytes from an address that is only even.
struct StraddlingRun {
  uint4 low, high;
  unsigned shift;  // In bytes.

  __device__ void load(const Element* from) {
    shift = reinterpret_cast<unsigned long long>(from) % 16;
    const auto* const aligned = reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(from) - shift);
    low = aligned[0];
    high = aligned[1];
  }

  __device__ uint4 cut() const {
    unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = shift & 4 ? words[i + 1] : words[i];
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], shift * 8);
    return {words[0], words[1], words[2], words[3]};
  }
};

// Copies an operand's tiles in turn. What lies past the end of the depth becomes zero. What lies past the end of the
// outer axis may become anything, since it enters only results that are dropped.
template <typename Layout, typename Source, typename Index>
class TileCopier {
 public:
  __device__ TileCopier(const Source& source, Index first_outer, unsigned first_step)
      : source_(source),
        first_outer_(first_outer),
        outer_left_(left_in_tile<Index>(source.outer.extent, first_outer, Layout::kOuter)),
        takes_runs_(source.alignment.allows(kRunLength) && (Layout::kDepthIsFastest || outer_left_ % kRunLength == 0)),
        next_run_(address(runs_, static_cast<Index>(first_step) * kTileK)) {}

  // The steps before this one are quick: they are whole, and consist of aligned runs.
  __device__ unsigned end_of_quick_steps() const { return kCanBeQuick && takes_runs_ ? whole_steps() : 0; }

  // Call this for each `step` from the first up, even where it is not wanted.
  __device__ __forceinline__ void start_quick_step(Element* tile, unsigned step, bool is_wanted) {
    if constexpr (kCanBeQuick) {
      const Index first_depth = static_cast<Index>(step) * kTileK;
      const int outer_room = is_wanted && runs_.line() < Layout::kLines ? outer_left_ - runs_.outer() : 0;
      for_each_run<Layout::kLines>(runs_, tile, next_run_, first_depth,
                                   [&](int outer, int /*depth*/, Element* to, const Element* from) {
                                     start_copy_if<kRunLength>(outer < outer_room, to, from);
                                   });
      next_run_ += distance(source_.depth, first_depth + runs_.depth(), kTileK);
    }
  }

  __device__ __forceinline__ void start_slow_step(Element* tile, unsigned step) const {
    const Index first_depth = static_cast<Index>(step) * kTileK;
    const bool is_whole = step < whole_steps();
    const int depth_left = is_whole ? kTileK : source_.depth.extent % kTileK;
    if (kRunLength > 1 && takes_runs_ && (!Layout::kDepthIsFastest || depth_left % kRunLength == 0)) {
      copy_slowly<kRunLength>(tile, first_depth, depth_left);
    } else if (!is_whole || !copy_shifted(tile, first_depth)) {
      copy_slowly<1>(tile, first_depth, depth_left);
    }
  }

 private:
  static constexpr int kRunLength = Source::kRunLength;
  static constexpr bool kCanBeQuick = kRunLength * sizeof(Element) >= 4;

  __device__ unsigned whole_steps() const { return static_cast<unsigned>(source_.depth.extent / kTileK); }

  template <int Length>
  __device__ const Element* address(Patch<Layout, Length> patch, Index first_depth) const {
    return source_.data + source_.outer.offset(first_outer_ + patch.outer()) +
           source_.depth.offset(first_depth + patch.depth());
  }

  // Calls visit(outer, depth, to, from) for each of the thread's runs. The indices count from its `first`.
  template <int Unroll, int Length, typename Visit>
  __device__ __forceinline__ void for_each_run(Patch<Layout, Length> patch, Element* tile, const Element* first,
                                               Index first_depth, Visit visit) const {
    const int own_place = Layout::place(patch.line(), patch.position());
#pragma unroll Unroll
    for (int line = 0; line < Layout::kLines; line += patch.kLines) {
#pragma unroll
      for (int position = 0; position < Layout::kLength; position += patch.kLength) {
        const int outer = Layout::kDepthIsFastest ? line : position, depth = Layout::kDepthIsFastest ? position : line;
        visit(outer, depth, Layout::moved(tile, own_place, line, position),
              first + distance(source_.outer, first_outer_ + patch.outer(), outer) +
                  distance(source_.depth, first_depth + patch.depth(), depth));
      }
    }
  }

  template <int Length>
  __device__ __forceinline__ void copy_slowly(Element* tile, Index first_depth, int depth_left) const {
    const auto patch = Patch<Layout, Length>::afresh();
    if (patch.kLines > Layout::kLines && patch.line() >= Layout::kLines) return;
    constexpr int kInLine = Layout::kLength / Patch<Layout, Length>::kLength;
    const int outer_room = outer_left_ - patch.outer(), depth_room = depth_left - patch.depth();
    for_each_run<(15 + kInLine) / kInLine>(patch, tile, address(patch, first_depth), first_depth,
                                           [&](int outer, int depth, Element* to, const Element* from) {
                                             start_copy<Length>(outer < outer_room && depth < depth_room, to, from);
                                           });
  }

  // No asynchronous copy is as small as a 16-bit element, and loading them singly is slow. So each run is cut out of
  // the two aligned ones that it straddles. Returns false, having done nothing, if that would read outside the operand.
  __device__ __forceinline__ bool copy_shifted(Element* tile, Index first_depth) const {
    if constexpr (sizeof(Element) == 2 && decltype(source_.outer)::kParts == 1 &&
                  decltype(source_.depth)::kParts == 1) {
      const Offset outer_stride = source_.outer.offset(1), depth_stride = source_.depth.offset(1);
      const Offset start = source_.outer.offset(first_outer_) + source_.depth.offset(first_depth);
      const Offset last = start + (outer_left_ - 1) * outer_stride + (kTileK - 1) * depth_stride;
      const Offset end = (source_.outer.extent - 1) * outer_stride + (source_.depth.extent - 1) * depth_stride;
      if ((Layout::kDepthIsFastest ? depth_stride : outer_stride) != 1 || start < 8 || last + 16 > end) return false;

      auto patch = Patch<Layout, 8>::afresh();
      if (patch.kLines > Layout::kLines && patch.line() >= Layout::kLines) return true;
      constexpr int kInLine = Layout::kLength / patch.kLength;
      constexpr int kCount = (Layout::kLines + patch.kLines - 1) / patch.kLines * kInLine;
      constexpr int kAtOnce = kCount % 4 == 0 ? 4 : kCount % 2 == 0 ? 2 : 1;
      const Element* const first = address(patch, first_depth);
      const int own_place = Layout::place(patch.line(), patch.position());
#pragma unroll
      for (int done = 0; done < kCount; done += kAtOnce) {
        StraddlingRun runs[kAtOnce]{};
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          const int line = (done + i) / kInLine * patch.kLines, position = (done + i) % kInLine * patch.kLength;
          if (patch.outer() + (Layout::kDepthIsFastest ? line : position) >= outer_left_) continue;
          runs[i].load(first + line * (Layout::kDepthIsFastest ? outer_stride : depth_stride) + position);
        }
#pragma unroll
        for (int i = 0; i < kAtOnce; ++i) {
          const int line = (done + i) / kInLine * patch.kLines, position = (done + i) % kInLine * patch.kLength;
          *reinterpret_cast<uint4*>(Layout::moved(tile, own_place, line, position)) = runs[i].cut();
        }
      }
      return true;
    } else {
      return false;
    }
  }

  Source source_;
  Index first_outer_;
  int outer_left_;
  bool takes_runs_;
  Patch<Layout, kRunLength> runs_{threadIdx.x};
  const Element* next_run_;
};

#endif
