// libcu++ defines INT_MAX, INFINITY and their kin without asking whether they exist, to the same values in other words.
// It may be included at any later point, so the warning about that has to stay off.
#pragma once
#pragma nv_diag_suppress 47
