#define M 0
