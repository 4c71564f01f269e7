// Ends what hide_macros.hpp began.

#pragma pop_macro("max")
#pragma pop_macro("min")
