// Unlike libcu++'s, this one is a constant expression.
#undef offsetof
#define offsetof(_Type, _member) (static_cast<size_t>(__INTADDR__(&((_Type*)0)->_member)))
