// Marks a class of libcu++ that the host's library lays out in another way. src/tools/nvrtc/host_layout.cpp looks for
// this name in all that the host can reach, whenever a program has read this file. It then also looks for an
// optional, a variant or an expected that lies inside another or is a base class.
#pragma once
#include <type_traits>

extern "C++" {
namespace __gpukern {

template <class _Base>
struct __unlike_host : _Base {
  using _Base::_Base;
  using _Base::operator=;
};

template <bool _Differs, class _Base>
using __unlike_host_if = std::conditional_t<_Differs, __unlike_host<_Base>, _Base>;

}  // namespace __gpukern
}
