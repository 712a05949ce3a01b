// The Driver API is for the host alone, so device code that includes it needs nothing from it.
#pragma once
