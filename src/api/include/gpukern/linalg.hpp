// The built-in matrix product and tensor contraction for C++17. linalg.h documents each function.
#ifndef GPUKERN_LINALG_HPP
#define GPUKERN_LINALG_HPP

#include <gpukern/gpukern.hpp>
#include <gpukern/layout.hpp>

namespace gpukern {
inline namespace v1 {

class Product {
 public:
  static Product matmul(const Cache& cache, gpukern_type type, const Layout& a, const Layout& b, const Layout& c,
                        int device = GPUKERN_CURRENT_CONTEXT, const Request* kernel = nullptr) {
    const std::vector<gpukern_layout> views{a.view(), b.view(), c.view()};
    return Product(detail::ask<gpukern_product*>(gpukern_matmul_create, cache.handle(), handle_of(kernel), type,
                                                 views.data(), &views[1], &views[2], device));
  }

  static Product contraction(const Cache& cache, gpukern_type type, const std::string& einsum, const Layout& a,
                             const Layout& b, const Layout& c, int device = GPUKERN_CURRENT_CONTEXT,
                             const Request* kernel = nullptr) {
    const std::vector<gpukern_layout> views{a.view(), b.view(), c.view()};
    return Product(detail::ask<gpukern_product*>(gpukern_contraction_create, cache.handle(), handle_of(kernel), type,
                                                 detail::whole(einsum), views.data(), &views[1], &views[2], device));
  }

  void enqueue(const void* a, const void* b, void* c, CUstream_st* stream) const {
    detail::check(gpukern_product_enqueue(handle(), a, b, c, stream));
  }

  Result result() const { return Result({handle_, gpukern_product_result(handle())}); }

  gpukern_product* handle() const { return handle_.get(); }

 private:
  explicit Product(gpukern_product* owned) : handle_(owned, gpukern_product_destroy) {}

  static const gpukern_request* handle_of(const Request* kernel) {
    return kernel != nullptr ? kernel->handle() : nullptr;
  }

  std::shared_ptr<gpukern_product> handle_;
};

}  // namespace v1
}  // namespace gpukern

#endif
