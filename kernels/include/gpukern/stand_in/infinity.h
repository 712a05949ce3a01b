// libcu++ defines these otherwise, so they are read again after it.
#define INFINITY __INFINITY__
#define NAN __NAN__
