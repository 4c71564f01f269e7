// Without NOMINMAX, <windows.h> makes macros of `min` and `max`. This hides them until restore_macros.hpp is included.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
