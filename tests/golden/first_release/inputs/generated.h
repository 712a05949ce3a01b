#pragma once
#define TILE 3200
