#pragma once
#undef TILE
#define TILE 1600
