// Contracts A and B into C, as BATCH products of a ROWS by DEPTH and a DEPTH by COLUMNS matrix. Each of those four
// indices stands for a group of the tensors' axes, which src/builtins/linalg/contraction.h lists in AXES.
// src/builtins/linalg/product.cpp launches the kernels.

enum Role { kBatch, kRow, kColumn, kDepth };
enum Tensor { kA, kB, kC };

// Every role has at least one axis. Those of a role stand together, the fastest first.
struct Axis {
  int role;
  Offset extent;
  Offset strides[3];
};

constexpr Axis kAxes[] = $AXES$;
constexpr int kAxisCount = sizeof(kAxes) / sizeof(Axis);

__device__ constexpr int first_axis(int role) {
  int axis = 0;
  while (axis < kAxisCount && kAxes[axis].role < role) ++axis;
  return axis;
}

__device__ constexpr Offset extent_of(int role) {
  Offset extent = 1;
  for (const Axis& axis : kAxes) extent *= axis.role == role ? axis.extent : 1;
  return extent;
}

static_assert(extent_of(kBatch) == $BATCH$ && extent_of(kRow) == $ROWS$ && extent_of(kColumn) == $COLUMNS$ &&
                  extent_of(kDepth) == $DEPTH$,
              "AXES, BATCH, ROWS, COLUMNS and DEPTH disagree: let --einsum and --shapes set them");

// Dividing is much quicker in 32 bits.
#if $BATCH$ * $ROWS$ * $COLUMNS$ < 1 << 30 && $ROWS$ < 1 << 30 && $COLUMNS$ < 1 << 30 && $DEPTH$ < 1 << 30
using Count = unsigned;
#else
using Count = unsigned long long;
#endif

__device__ constexpr Offset fastest_stride(Tensor tensor, Role role) {
  const Axis& axis = kAxes[first_axis(role)];
  return axis.extent > 1 && axis.strides[tensor] > 0 ? axis.strides[tensor] : ~0ull >> 1;
}

// The longest run along a role that is always in one piece, and as aligned as the tensor's start.
__device__ constexpr int longest_run(Tensor tensor, Role role) {
  const int fastest = first_axis(role);
  if (kAxes[fastest].strides[tensor] != 1) return 1;
  Offset sizes = kVector;
  for (int axis = 0; axis < kAxisCount; ++axis) sizes |= axis == fastest ? 0 : kAxes[axis].strides[tensor];
  if (first_axis(role + 1) > fastest + 1) sizes |= kAxes[fastest].extent;
  return sizes & -sizes;
}

// A role's axes in one tensor, as a single axis.
template <Tensor Of, Role Kind>
struct Group {
  static constexpr int kFirst = first_axis(Kind), kParts = first_axis(Kind + 1) - kFirst;
  static constexpr Count extent = extent_of(Kind);

  template <int Part = 0>
  __device__ static Offset offset(Count index) {
    constexpr Offset kStride = kAxes[kFirst + Part].strides[Of];
    if constexpr (Part + 1 == kParts) {
      return index * kStride;
    } else {
      constexpr Count kExtent = kAxes[kFirst + Part].extent;
      return index % kExtent * kStride + offset<Part + 1>(index / kExtent);
    }
  }

  template <int Part = 0>
  __device__ static void split(Count index, int* parts) {
    if constexpr (Part + 1 == kParts) {
      parts[Part] = static_cast<int>(index);
    } else {
      constexpr Count kExtent = kAxes[kFirst + Part].extent;
      parts[Part] = static_cast<int>(index % kExtent);
      split<Part + 1>(index / kExtent, parts);
    }
  }
};

template <Tensor Of, Role Outer>
__device__ auto operand_of(const Element* data, Count batch) {
  constexpr bool kDepthIsFastest = fastest_stride(Of, kDepth) <= fastest_stride(Of, Outer);
  constexpr int kRunLength = longest_run(Of, kDepthIsFastest ? kDepth : Outer);
  return Operand<Group<Of, Outer>, Group<Of, kDepth>, kDepthIsFastest, kRunLength>{
      data + Group<Of, kBatch>::offset(batch), {}, {}, data};
}

// With TRANSPOSE, the units make the transpose of C from those of B and A.
struct Tensors {
  using Index = Count;
  using Batch = Group<kC, kBatch>;
  static constexpr Offset kBatches = $BATCH$;
  static constexpr Role kDown = $TRANSPOSE$ ? kColumn : kRow, kAcross = $TRANSPOSE$ ? kRow : kColumn;

  const Element *a_data, *b_data;
  Element* c_data;

  __device__ auto a(Index batch) const {
    return operand_of<$TRANSPOSE$ ? kB : kA, kDown>($TRANSPOSE$ ? b_data : a_data, batch);
  }
  __device__ auto b(Index batch) const {
    return operand_of<$TRANSPOSE$ ? kA : kB, kAcross>($TRANSPOSE$ ? a_data : b_data, batch);
  }
  __device__ auto c(Index batch) const {
    return Output<Element, Group<kC, kDown>, Group<kC, kAcross>, longest_run(kC, kAcross)>{
        c_data + Batch::offset(batch), {}, {}, c_data};
  }
};

// If the grid has several slices, `c` is the memory for their partial sums.
extern "C" __global__ void __launch_bounds__(kThreads, kResidentBlocks)
    contract(const Element* a, const Element* b, Element* c) {
  multiply(Tensors{a, b, c}, reinterpret_cast<Sum*>(c));
}

#ifdef UNIT_IS_wgmma
extern "C" __global__ void __launch_bounds__(kMappedThreads, 1)
    contract_mapped(Tensors tensors, Sum* partials, unsigned slices, const __grid_constant__ TensorMaps maps) {
  multiply_mapped(tensors, partials, slices, maps);
}
#endif

extern "C" __global__ void __launch_bounds__(kAddingThreads)
    contract_add_slices(Tensors tensors, Sum* partials, unsigned slices) {
  add_slices(tensors, partials, slices);
}

extern "C" __global__ void contract_plainly(const Element* a, const Element* b, Element* c) {
  // An empty result is never launched, but must compile.
  constexpr Offset kRows = extent_of(Tensors::kDown) > 0 ? extent_of(Tensors::kDown) : 1;
  constexpr Offset kColumns = extent_of(Tensors::kAcross) > 0 ? extent_of(Tensors::kAcross) : 1;
  const Offset index = static_cast<Offset>(blockIdx.x) * blockDim.x + threadIdx.x;
  const Offset batch = index / kColumns / kRows;
  if (batch >= $BATCH$) return;
  multiply_plainly<Tensors, Count>({a, b, c}, batch, index / kColumns % kRows, index % kColumns);
}
