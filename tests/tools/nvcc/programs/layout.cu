#include <cstdint>
#include <iostream>

// With a constructor, its padding is free for a derived class to use.
struct Padded {
  Padded(std::istream& in) { in >> number; }
  double number;
  char tag;
};
struct Derived : Padded { char more; };

struct Shape {
  virtual void print(std::ostream& out) const { out << area; }
  float area;
};

#pragma pack(push, 1)
void between_the_pragmas() { std::cout << 1; }
struct Packed { char tag; int number; };
#pragma pack(pop)

struct __align__(16) Aligned { union { int whole; float real; }; };
struct Bits { unsigned low : 3, high : 9; };

__global__ void with_base(Derived) {}
__global__ void with_virtual(Shape) {}
__global__ void packed(Packed) {}
__global__ void aligned(Aligned, Bits) {}
__global__ void wide(int64_t, uint64_t) {}
